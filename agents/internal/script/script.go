// Package script plays a fixed list of rates on a gyroscope, for the agents that plan a whole protocol.
package script

import (
	"fmt"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/lattice"
)

// Gyroscope returns the settings of the gyroscope that spec describes.
func Gyroscope(spec env.Spec) (gyro.Settings, error) {
	s, ok := spec.Model.(gyro.Settings)
	if !ok {
		return s, fmt.Errorf("%w: it needs a gyroscope", agents.ErrUnsupported)
	}
	return s, nil
}

// ErrDiscrete is for the agents that need continuous control.
var ErrDiscrete = fmt.Errorf("%w: it needs env.control = continuous", agents.ErrUnsupported)

// A Player is an agent that plays its Rates, whatever it observes.
type Player struct {
	Clock lattice.Clock
	Rates []float64 // one for each step

	tick   int
	action [1]float32
}

// NewPlayer returns a player that keeps the lattice still.
func NewPlayer(clock lattice.Clock) Player {
	return Player{Clock: clock, Rates: make([]float64, clock.Steps)}
}

// StartEpisode goes back to the first rate.
func (p *Player) StartEpisode() { p.tick = 0 }

// Act returns the action for the next rate.
func (p *Player) Act([]float32, bool) []float32 {
	rate := max(-p.Clock.Rate, min(p.Clock.Rate, p.Rates[p.tick%len(p.Rates)]))
	if p.tick++; p.Clock.Discrete {
		rate = rate/p.Clock.Rate + 1
	}
	p.action[0] = float32(rate)
	return p.action[:]
}

// Observe learns nothing.
func (p *Player) Observe(env.Transition) error { return nil }
