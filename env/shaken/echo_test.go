package shaken_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// rewardsOf plays a whole episode.
func rewardsOf(t *testing.T, id string, values settings.Values, actions []float32) (rewards []float64, total float64) {
	t.Helper()
	e, err := env.Make(id, values)
	if err != nil {
		t.Fatal(err)
	}
	e.Reset(0)
	for i := range actions {
		step, err := e.Step(actions[i:][:1])
		if err != nil || step.Done() != (i+1 == len(actions)) || e.Spec().MaxSteps != len(actions) {
			t.Fatalf("%v, step %d of %d: %+v, %v", values, i+1, e.Spec().MaxSteps, step, err)
		}
		rewards, total = append(rewards, step.Reward), total+step.Reward
	}
	return rewards, total
}

func TestAnEchoEarnsWhatTheWholeProtocolDoes(t *testing.T) {
	for echo, whole := range map[string][]float32{"rates": {9, -14, 9}, "phase": {9, -14, 14, -9}} {
		values := settings.Values{"control": "continuous", "duration": 2, "steps": len(whole), "reward": "shaped"}
		_, want := rewardsOf(t, "Accel-v0", values, whole)
		values["echo"] = echo
		if _, got := rewardsOf(t, "Accel-v0", values, whole[:2]); want <= 0 || math.Abs(got-want) > 1e-9 {
			t.Errorf("echo of the %s: the return is %g, want %g", echo, got, want)
		}
	}
}

func TestTheClosingRewardAddsUpToTheObjective(t *testing.T) {
	rng, actions := rand.New(rand.NewPCG(1, 2)), make([]float32, 50)
	for i := range actions {
		actions[i] = float32(rng.IntN(3))
	}
	for _, values := range []settings.Values{
		{}, {"sigma_p": 0}, {"resolution": 0.1}, {"reject_depth": true}, {"depth_error": 0.05, "cases": 3},
	} {
		_, want := rewardsOf(t, "Accel-v0", values, actions)
		values["reward"] = "closing"
		rewards, got := rewardsOf(t, "Accel-v0", values, actions)
		if math.Abs(got-want) > 1e-6*want || slices.Contains(rewards, 0) {
			t.Errorf("%v: the rewards %v add up to %g, want %g", values, rewards, got, want)
		}
	}
	if _, err := env.Make("Splitter-v0", settings.Values{"reward": "closing"}); err == nil {
		t.Error("a splitter took the closing reward")
	}
}
