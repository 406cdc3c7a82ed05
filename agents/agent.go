package agents

import (
	"context"
	"errors"
	"io"

	"github.com/gyrogym/gyrogym/env"
)

// An Agent chooses actions, and may learn from what follows.
type Agent interface {
	// Act returns an action, valid until the next call. Without explore it changes nothing that
	// training depends on, so that a policy can be evaluated in the middle of a run.
	Act(obs []float32, explore bool) []float32
	// Observe learns from one step of training. It is not called while a policy is evaluated.
	Observe(t env.Transition) error
}

// Errors that agents return, possibly wrapped.
var (
	// ErrDiverged is Observe's, when the agent's numbers are no longer finite.
	ErrDiverged = errors.New("training diverged")
	// ErrUnsupported is a constructor's, when the agent cannot play the environment.
	ErrUnsupported = errors.New("the agent cannot play this environment")
)

// A Starter is told of the start of every episode, in training and while it is evaluated.
type Starter interface{ StartEpisode() }

// A Scheduler has schedules that follow the budget, whatever its unit. Before each step of training it is told the
// share that is spent, from 0 to 1. That never falls, even if the budget is raised.
type Scheduler interface{ SetProgress(share float64) }

// A Stager is told when a curriculum has moved on, so that it can drop what it keeps of the earlier stage, such as
// its best episodes. The call comes once it has observed the last step of that stage, in all its environments.
type Stager interface{ StartStage() }

// A Preparer has slow work to do before it trains, which should stop if ctx ends. It may be called again.
type Preparer interface {
	Prepare(ctx context.Context) error
}

// A Repeater takes the same actions in every episode, so a comparison lets it play only one.
type Repeater interface{ Repeats() }

// A Learner counts its gradient updates.
type Learner interface{ Updates() int }

// A Grower takes memory as it trains, and says how many bytes after so many steps, so that parallel runs fit.
type Grower interface{ Memory(steps int) int64 }

// A Batcher trains on several environments at once. Its Act still plays one, to be evaluated.
type Batcher interface {
	Envs() int
	// ActBatch explores: it returns a row of actions for each row of observations.
	ActBatch(obs []float32) []float32
	ObserveBatch(ts []env.Transition) error
}

// A Planner searches before each episode, and then plays the best plan that it has found.
type Planner interface {
	// Plan runs one round of search on e's model, and leaves e's episode alone. It simulates at most
	// budget steps, and returns early, keeping what it has found, when ctx ends. See also [Simulated].
	Plan(ctx context.Context, e env.Env, budget int) (Round, error)
}

// A Round is what one call of Plan did.
type Round struct {
	Steps int  // simulated steps, those of clones and gradients included
	Last  bool // more rounds would find nothing new, or not fit the budget
}

// A Resumer can stop and go on exactly. The random stream that it was built with is saved for it.
type Resumer interface {
	SaveState(w io.Writer) error
	LoadState(r io.Reader) error
}

// A PolicySaver keeps what Act needs without exploring (weights, and any normaliser) as a safetensors file.
type PolicySaver interface {
	SavePolicy(w io.Writer) error
	LoadPolicy(r io.Reader) error
}
