package gyro

import (
	"io"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/spaces"
)

// Env is a gyroscope. It has no randomness, so it ignores its seed.
type Env struct {
	model       any // the Settings, boxed once
	clock       lattice.Clock
	action      spaces.Space
	shaped      bool
	stepper     *lattice.Stepper
	state, next *lattice.State
	rates       []float64 // of the episode so far
	playing     bool
	potential   [1]float64
	observer
}

// New checks the settings, and builds a gyroscope.
func New(s Settings) (*Env, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	e := &Env{model: s, clock: s.Clock(), action: spaces.Discrete{N: 3}, shaped: s.Reward == "shaped", observer: newObserver(s)}
	if !e.clock.Discrete {
		e.action = spaces.NewBox(1, -float32(s.Rate), float32(s.Rate))
	}
	e.stepper = lattice.NewStepper(s.Physics, e.clock, s.Grid())
	states := e.stepper.NewStates(2)
	e.state, e.next, e.rates = states[0], states[1], make([]float64, 0, e.clock.Steps)
	return e, nil
}

// Spec describes the spaces. Its Model is the [Settings].
func (e *Env) Spec() env.Spec {
	// Three states, tables as large as one more, and a few numbers for each step.
	bytes := 4*e.stepper.StateBytes() + 64*e.clock.Steps
	return env.Spec{Observation: e.space, Action: e.action, MaxSteps: e.clock.Steps, Bytes: bytes, Model: e.model}
}

// Reset puts the atoms in the lattice's ground state.
func (e *Env) Reset(uint64) []float32 {
	e.stepper.Reset(e.state)
	e.rates, e.playing, e.potential[0] = e.rates[:0], true, 0 // from 0, so that shaped rewards add up to the objective
	e.stepper.Measure(nil, e.state, lattice.Potential{})
	return e.observe(e.stepper, 0)
}

// Step shakes the lattice at one rate.
func (e *Env) Step(action []float32) (env.Step, error) {
	if !e.playing {
		return env.Step{}, env.ErrEnded
	}
	if !e.action.Contains(action) {
		return env.Step{}, env.ErrAction
	}
	rate := float64(action[0])
	if e.clock.Discrete {
		rate = (rate - 1) * e.clock.Rate
	}
	e.stepper.Step(e.next, e.state, rate)
	e.state, e.next, e.rates = e.next, e.state, append(e.rates, rate)
	e.playing = e.state.Tick < e.clock.Steps

	before := e.potential[0]
	if e.shaped || !e.playing {
		e.stepper.Measure(e.potential[:], e.state, Shaping(e.state.Tick, e.clock.Steps))
	} else {
		e.stepper.Measure(nil, e.state, lattice.Potential{})
	}
	return env.Step{Obs: e.observe(e.stepper, e.state.Tick), Reward: e.potential[0] - before, Terminated: !e.playing}, nil
}

// Score is the objective of the episode that has just ended, on the steering grid.
func (e *Env) Score() float64 { return e.potential[0] }

// Design returns the episode's protocol, as a [Design].
func (e *Env) Design() env.Design {
	s := e.model.(Settings)
	return Design{lattice.FromRates(e.rates, e.clock.Step), s.Physics, s.Control}
}

// A Design is a protocol, with the physics that it was made for.
type Design struct {
	Protocol lattice.Protocol
	Physics  lattice.Physics
	Control  string // env.control
}

// Score returns the converged objective.
func (d Design) Score() (float64, error) {
	result, err := lattice.Score(d.Protocol, d.Physics)
	if err != nil {
		return 0, err
	}
	return result.Fisher, nil
}

// Write saves the protocol file.
func (d Design) Write(w io.Writer, command string) error {
	return d.File(command).Write(w)
}

// File returns the design as a command saves it.
func (d Design) File(command string) lattice.File {
	return lattice.File{Protocol: d.Protocol, Physics: d.Physics, Control: d.Control, Command: command}
}
