package agents

import (
	"context"

	"github.com/gyrogym/gyrogym/env"
)

// A Driver keeps a training loop of its own. A run calls these methods in the place of Act and Observe, and lets the
// loop go on a little at a time, so that it can pause, save and stop it like any other agent's.
type Driver interface {
	// Start gets the loop ready. The run's clock starts after it.
	Start(ctx context.Context, arena Arena) error
	// Drive lets the loop step some of the arena's environments once, or waits a moment for it to do so.
	Drive(ctx context.Context) (ended bool, err error)
	// Policy returns how the agent now acts without exploring, or nil if it has not said.
	Policy(ctx context.Context) (Policy, error)
}

// A Policy returns an action, valid until the next call.
type Policy func(obs []float32) ([]float32, error)

// An Arena is what a run gives a [Driver]. Its functions are for use within Drive.
type Arena struct {
	EnvID string
	Seed  int
	// Steps is the budget. If Bound is set it is only an upper bound, and the budget is in something else.
	Steps int
	Bound bool
	// Envs makes environments whose steps count and whose episodes are recorded, until the budget is spent.
	// The caller closes them.
	Envs func(count int) (*env.Batch, error)
	// Spent reports whether the budget is, and Overdue whether the loop has gone on so long since that it must end.
	Spent, Overdue func() bool
}
