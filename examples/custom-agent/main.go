// Custom-agent is the gyrogym command line with one more agent: Q-learning with a linear model.
//
//	go run ./examples/custom-agent train --agent linear-q --env GyroPlaneWave-v0 --set env.reward=shaped
package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/cli"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// The tags give the --set keys their help, their valid ranges and the space that tune searches.
type settings struct {
	Rate    float64 `help:"share of each error that is corrected" range:"(0,1]" search:"log:1e-3,0.3"`
	Gamma   float64 `help:"discount per step" range:"[0,1]" search:"linear:0.8,0.99"`
	Epsilon float64 `help:"chance of a random action" range:"[0,1]" search:"log:0.01,0.3"`
}

func init() {
	defaults := settings{Rate: 0.05, Gamma: 0.9, Epsilon: 0.1}
	agents.Register("linear-q", defaults, newLinearQ).Summary = "Q-learning with a linear model"
}

func main() { cli.Main() }

type linearQ struct {
	settings
	rng     *rand.Rand
	weights [][]float64 // a row for each action
	x, q    []float64   // the last observation with a 1 after it, and its action values
	updates int
}

func newLinearQ(spec env.Spec, s settings, rng *rand.Rand) (agents.Agent, error) {
	actions, ok := spec.Action.(spaces.Discrete)
	if !ok {
		return nil, fmt.Errorf("%w: it needs Discrete actions", agents.ErrUnsupported)
	}
	a := &linearQ{
		settings: s, rng: rng, x: append(make([]float64, spec.Observation.Dim()), 1), q: make([]float64, actions.N),
	}
	for range actions.N {
		a.weights = append(a.weights, make([]float64, len(a.x)))
	}
	return a, nil
}

func (a *linearQ) values(obs []float32) []float64 {
	for i, x := range obs {
		a.x[i] = float64(x)
	}
	for action, w := range a.weights {
		a.q[action] = floats.Dot(w, a.x)
	}
	return a.q
}

func (a *linearQ) Act(obs []float32, explore bool) []float32 {
	if explore && a.rng.Float64() < a.Epsilon {
		return []float32{float32(a.rng.IntN(len(a.q)))}
	}
	return []float32{float32(floats.MaxIdx(a.values(obs)))}
}

func (a *linearQ) Observe(t env.Transition) error {
	target, action := t.Reward, int(t.Action[0])
	if !t.Terminated { // a truncated state still has its value
		target += a.Gamma * floats.Max(a.values(t.Next))
	}
	surprise := target - a.values(t.Obs)[action]
	if math.IsNaN(surprise) {
		return agents.ErrDiverged
	}
	floats.AddScaled(a.weights[action], a.Rate*surprise/floats.Dot(a.x, a.x), a.x)
	a.updates++
	return nil
}

// Updates is optional. It marks the agent as one that learns.
func (a *linearQ) Updates() int { return a.updates }
