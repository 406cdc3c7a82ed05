package sac

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/offpolicy"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// An Agent learns from one environment. Inside it, actions are in units where the box is [−1, 1].
type Agent struct {
	agents.Scalars
	rng           *rand.Rand
	box           spaces.Box
	learner       *learner
	loop          *offpolicy.Loop
	steps, warmup int64

	action, unit []float32
	acting       draws
}

// New returns an untrained agent.
func New(spec env.Spec, s Settings, rng *rand.Rand) (*Agent, error) {
	box, ok := spec.Action.(spaces.Box)
	infinite := func(x float32) bool { return math.IsInf(float64(x), 0) }
	if !ok || slices.ContainsFunc(slices.Concat(box.Low, box.High), infinite) {
		return nil, fmt.Errorf("%w: sac needs Box actions with finite bounds, not %v",
			agents.ErrUnsupported, spec.Action)
	}
	err := settings.Check(s, "agent.")
	if err != nil {
		return nil, err
	}
	a := &Agent{
		rng: rng, box: box, warmup: int64(s.Warmup),
		action: make([]float32, box.Dim()), unit: make([]float32, box.Dim()), acting: newDraws(1, box.Dim()),
	}
	if a.learner, err = newLearner(spec, s, rng); err != nil {
		return nil, err
	}
	a.loop = offpolicy.New(offpolicy.Config{
		Learner: a.learner, Trained: a.learner.now.actor, Lag: s.Lag, Shared: s.Concurrent(), Rand: rng, Log: a.Log,
		Diverged: "the critics' loss is no longer finite; try a lower agent.learning_rate",
	})
	return a, nil
}

// Memory is the bytes of the replay after so many steps.
func (a *Agent) Memory(steps int) int64 {
	a.loop.Wait()
	return a.learner.replay.Memory(steps)
}

// Updates counts the batches that the policy has learned from.
func (a *Agent) Updates() int { return a.loop.Updates() }

// Act returns the policy's median action, or with explore a sampled one.
func (a *Agent) Act(obs []float32, explore bool) []float32 {
	switch {
	case !explore:
		median(a.action, a.loop.Policy.Forward(obs))
		a.box.FromUnit(a.action, a.action)
	case a.steps < a.warmup:
		a.box.Sample(a.action, a.rng)
	default:
		a.acting.drawNoise(a.rng)
		a.acting.sample(a.loop.Policy.Forward(obs))
		a.box.FromUnit(a.action, a.acting.actions)
	}
	return a.action
}

// Observe passes a step to the learner, which remembers it and learns from a batch when one is due.
func (a *Agent) Observe(t env.Transition) error {
	a.box.ToUnit(a.unit, t.Action)
	t.Action = a.unit
	a.steps++
	return a.loop.Observe(t, 0)
}

// Close waits for the learner.
func (a *Agent) Close() error {
	a.loop.Wait()
	return nil
}
