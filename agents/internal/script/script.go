// Package script plays a fixed list of rates on a shaken lattice, for the agents that plan a whole protocol.
package script

import (
	"fmt"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/lattice"
)

// Model returns the shaken lattice that spec describes. An agent may need it under continuous control.
func Model(spec env.Spec, continuous bool) (shaken.Model, error) {
	m, ok := spec.Model.(shaken.Model)
	switch {
	case !ok:
		return m, fmt.Errorf("%w: it needs a shaken lattice", agents.ErrUnsupported)
	case m.Echoes():
		return m, fmt.Errorf("%w: it plans a whole protocol, and needs env.echo = none", agents.ErrUnsupported)
	case continuous && m.TimeGrid().Discrete:
		return m, fmt.Errorf("%w: it needs env.control = continuous", agents.ErrUnsupported)
	}
	return m, m.CheckSize()
}

// A Player is an agent that plays its Rates, whatever it observes.
// It is stored with gob, which matches fields by name: keep the names.
type Player struct {
	Times lattice.TimeGrid
	Rates []float64 // one for each step
	Tick  int

	action [1]float32
}

// NewPlayer returns a player that keeps the lattice still.
func NewPlayer(times lattice.TimeGrid) Player {
	return Player{Times: times, Rates: make([]float64, times.Steps)}
}

// StartEpisode goes back to the first rate.
func (p *Player) StartEpisode() { p.Tick = 0 }

// Act returns the action for the next rate.
func (p *Player) Act([]float32, bool) []float32 {
	rate := max(-p.Times.Rate, min(p.Times.Rate, p.Rates[p.Tick%len(p.Rates)]))
	p.Tick++
	if p.Times.Discrete {
		rate = rate/p.Times.Rate + 1
	}
	p.action[0] = float32(rate)
	return p.action[:]
}

// Observe learns nothing.
func (p *Player) Observe(env.Transition) error { return nil }
