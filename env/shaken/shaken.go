package shaken

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/spaces"
	"github.com/gyrogym/gyrogym/task"
)

// Env is a lattice with a task. Its seed decides the draw and the shot noise, if it has either.
type Env struct {
	model       any          // the Model, boxed once
	problem     task.Problem // of the episode
	draws       bool
	grid        task.Grid
	times       lattice.TimeGrid
	chosen      int  // of its steps; the rest are their echo
	retraces    bool // the echo is of the phase, and so has the opposite rates
	action      spaces.Space
	shaped      bool
	shaping     func(tick, steps int) task.Potential
	stepper     *task.Stepper
	state, next *lattice.State
	rates       []float64 // of the episode so far
	playing     bool
	potential   [1]float64
	observer
}

// NewEnv builds the environment.
func (m Model) NewEnv() (env.Env, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	e := &Env{model: m, times: m.TimeGrid(), shaped: m.Reward == "shaped", observer: newObserver(m)}
	e.chosen, e.retraces, e.shaping = e.times.Steps, m.Echo == "phase", task.Shaping
	if m.Echoes() {
		e.chosen = (e.times.Steps + 1) / 2 // a middle step has no echo
		e.shaping = task.Echoing
	}
	e.action = spaces.NewBox(1, -float32(m.Rate), float32(m.Rate))
	if e.times.Discrete {
		e.action = spaces.Discrete{N: 3}
	}
	e.problem, e.draws, e.grid = m.Problem, m.Draw, m.Grid()
	if e.draws {
		e.draw(nominalSeed)
	} else {
		e.stepper = task.NewStepper(m.Problem, e.times, e.grid)
	}
	states := e.stepper.NewStates(2)
	e.state, e.next, e.rates = states[0], states[1], make([]float64, 0, e.times.Steps)
	return e, nil
}

// bytesPerNanosecond is about how fast a step goes through a state.
const bytesPerNanosecond = 12

// Spec describes the spaces, and holds the [Model].
func (e *Env) Spec() env.Spec {
	// Three states, tables as large as one more, and a few numbers for each step.
	bytes := 4*e.stepper.StateBytes() + 64*e.times.Steps
	spec := env.Spec{Observation: e.space, Action: e.action, MaxSteps: e.chosen, Bytes: bytes, Model: e.model}
	spec.StepTime = time.Duration(e.stepper.StateBytes()/bytesPerNanosecond) * time.Nanosecond
	if e.draws {
		spec.Chance = chance
	}
	return spec
}

// draw sets the conditions of an episode.
func (e *Env) draw(seed uint64) {
	whole, x := e.model.(Model).Problem, drawOf(seed, &e.source)
	e.problem = whole.Drawn(x)
	e.stepper = task.NewStepper(e.problem, e.times, e.grid)
	e.showDraw(x, whole.Ranges)
	if seed == nominalSeed {
		e.problem = whole
	}
}

// Reset puts the atoms in the task's start state.
func (e *Env) Reset(seed uint64) []float32 {
	e.source.Seed(seed, 0x9e3779b97f4a7c15)
	if e.draws {
		e.draw(seed)
	}
	e.stepper.Reset(e.state)
	e.rates, e.playing = e.rates[:0], true
	e.potential[0] = 0 // so that shaped rewards add up to the objective
	e.stepper.Observe(e.state)
	return e.observe(&e.stepper.Nominal, 0)
}

// Step shakes the lattice at one rate. The last step goes on with the echo, if there is one.
func (e *Env) Step(action []float32) (env.Step, error) {
	if !e.playing {
		return env.Step{}, env.ErrEnded
	}
	if !e.action.Contains(action) {
		return env.Step{}, env.ErrAction
	}
	rate := float64(action[0])
	if e.times.Discrete {
		rate = (rate - 1) * e.times.Rate
	}
	e.shake(rate)
	e.playing = e.state.Tick < e.chosen
	if !e.playing {
		e.playEcho()
	}

	before := e.potential[0]
	if e.shaped || !e.playing {
		e.stepper.Measure(e.potential[:], e.state, e.shaping(e.state.Tick, e.times.Steps))
	} else {
		e.stepper.Observe(e.state)
	}
	obs := e.observe(&e.stepper.Nominal, e.state.Tick)
	return env.Step{Obs: obs, Reward: e.potential[0] - before, Terminated: !e.playing}, nil
}

func (e *Env) playEcho() {
	for _, rate := range slices.Backward(e.rates[:e.times.Steps-e.chosen]) {
		if e.retraces {
			rate = -rate
		}
		e.rates = append(e.rates, rate)
	}
	e.state, e.next = e.stepper.Play(e.state, e.next, e.rates[e.chosen:])
}

func (e *Env) shake(rate float64) {
	e.stepper.Step(e.next, e.state, rate)
	e.state, e.next = e.next, e.state
	e.rates = append(e.rates, rate)
}

// Score is the objective of the episode that has just ended, on the search grid.
func (e *Env) Score() float64 { return e.potential[0] }

// Design returns the episode's protocol, as a [Design]. Under env.draw it is for the conditions that were drawn.
func (e *Env) Design() env.Design {
	m := e.model.(Model)
	shaking := lattice.FromRates(e.rates, e.times.Step)
	return Design{Protocol: shaking, Problem: e.problem, Units: m.Units, Control: m.Control}
}

// A Design is a protocol, with the problem that it was made for.
type Design protocol.File

// Score returns the converged objective.
func (d Design) Score() (float64, error) { return d.ScoreContext(context.Background()) }

// ScoreContext is Score, until ctx ends.
func (d Design) ScoreContext(ctx context.Context) (float64, error) {
	result, err := task.Score(ctx, d.Protocol, d.Problem)
	if err != nil {
		return 0, err
	}
	return result.Value(), nil
}

// Write saves the protocol file.
func (d Design) Write(w io.Writer, command string) error {
	d.Command = command
	return protocol.File(d).Write(w)
}
