package twopath

import (
	"context"
	"embed"
	"fmt"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/script"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/task/twopath"
)

// Settings are the agent.* keys of "two-path".
type Settings struct {
	Loops int `range:"[0,100]" search:"int:1,3" help:"loops of two mirrors each; 0 makes as many as the task needs"`
}

//go:embed tables
var tables embed.FS

func init() {
	entry := agents.Register("two-path", Settings{}, newAgent)
	entry.Summary, entry.Tables = "the two-path interferometer, as a scripted policy", tables
}

type agent struct {
	script.Player
	model   shaken.Model
	mirrors int
}

func newAgent(spec env.Spec, s Settings, _ *rand.Rand) (agents.Agent, error) {
	model, err := script.Model(spec, true)
	if err != nil {
		return nil, err
	}
	a := &agent{Player: script.NewPlayer(model.TimeGrid()), model: model, mirrors: twopath.Mirrors(model.Problem)}
	if a.mirrors == 0 {
		return nil, fmt.Errorf("%w: %w", agents.ErrUnsupported, twopath.ErrNone)
	}
	if s.Loops > 0 {
		a.mirrors = 2 * s.Loops
	}
	steps, err := twopath.Steps(model.Duration, a.mirrors)
	if err != nil {
		return nil, input.Errorf("%w: raise env.duration", err)
	}
	if a.Times.Steps < steps {
		return nil, fmt.Errorf("%w: its components need env.steps of at least %d", agents.ErrUnsupported, steps)
	}
	return a, nil
}

// Repeats marks it as an [agents.Repeater].
func (*agent) Repeats() {}

// Prepare finds the components, which takes a few seconds for an apparatus that is new.
func (a *agent) Prepare(ctx context.Context) error {
	protocol, err := twopath.Protocol(ctx, a.model.Problem, a.mirrors, a.Times)
	if err == nil {
		a.Rates = protocol.Rates(a.Times.Steps)
	}
	return err
}
