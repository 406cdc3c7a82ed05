package twopath

import (
	"cmp"
	"embed"
	"fmt"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/script"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
)

// Settings are the agent.* keys of "two-path".
type Settings struct {
	Loops int `range:"[0,100]" search:"int:1,3" help:"loops before recombining; 0 makes one for each of env.belt_cycles, without which their areas cancel"`
}

//go:embed tables
var tables embed.FS

func init() {
	entry := agents.Register("two-path", Settings{}, newAgent)
	entry.Summary, entry.Tables = "the Sagnac interferometer, as a scripted policy", tables
}

func newAgent(spec env.Spec, s Settings, _ *rand.Rand) (agents.Agent, error) {
	gyroscope, err := script.Gyroscope(spec)
	if err != nil {
		return nil, err
	}
	clock, loops := gyroscope.Clock(), cmp.Or(s.Loops, gyroscope.BeltCycles)
	if clock.Discrete {
		return nil, script.ErrDiscrete
	}
	steps, _, err := waitSteps(gyroscope.Duration, loops)
	if err != nil {
		return nil, input.Errorf("%w: raise env.duration", err)
	}
	if clock.Steps < steps {
		return nil, fmt.Errorf("%w: its components need env.steps of at least %d", agents.ErrUnsupported, steps)
	}
	protocol, err := For(Purpose{gyroscope.Depth, gyroscope.SigmaP, clock.Rate}).Sequence(gyroscope.Duration, loops)
	if err != nil {
		return nil, err
	}
	return &script.Player{Clock: clock, Rates: protocol.Rates(clock.Steps)}, nil
}
