// Custom-env is the gyrogym command line with one more environment: invert a qubit of unknown detuning.
//
//	go run ./examples/custom-env train --env Qubit-v0 --agent ppo
package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/gyrogym/gyrogym/cli"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

type settings struct {
	Detuning float64 `help:"largest detuning, in Rabi frequencies" range:"[0,10]"`
	Pulses   int     `help:"pulses in an episode" range:"[1,1000]"`
}

func init() {
	env.Register("Qubit-v0", settings{Detuning: 1, Pulses: 20}, func(s settings) (env.Env, error) {
		return env.TimeLimit(&qubit{settings: s}, s.Pulses), nil
	}).Summary = "invert a qubit of unknown detuning"
}

func main() { cli.Main() }

// An action is a pulse's phase, in quarter turns.
var phases = spaces.Discrete{N: 4}

type qubit struct {
	settings
	bloch    r3.Vec
	detuning float64
	obs      [3]float32
}

func (q *qubit) Spec() env.Spec {
	return env.Spec{Observation: spaces.NewBox(len(q.obs), -1, 1), Action: phases}
}

// Reset draws on the seed alone, which is what lets a run be repeated and resumed.
func (q *qubit) Reset(seed uint64) []float32 {
	q.detuning = q.Detuning * (2*rand.New(rand.NewPCG(seed, 0)).Float64() - 1)
	q.bloch = r3.Vec{Z: -1}
	return q.observe()
}

// Step pays the rise in the excited population, so an episode's return is its final value.
func (q *qubit) Step(action []float32) (env.Step, error) {
	if !phases.Contains(action) {
		return env.Step{}, env.ErrAction
	}
	const duration = 0.25
	sin, cos := math.Sincos(float64(action[0]) * math.Pi / 2)
	axis, before := r3.Vec{X: cos, Y: sin, Z: q.detuning}, q.bloch.Z
	q.bloch = r3.Rotate(q.bloch, duration*r3.Norm(axis), axis)
	return env.Step{Obs: q.observe(), Reward: (q.bloch.Z - before) / 2}, nil
}

func (q *qubit) observe() []float32 {
	q.obs = [3]float32{float32(q.bloch.X), float32(q.bloch.Y), float32(q.bloch.Z)}
	return q.obs[:]
}
