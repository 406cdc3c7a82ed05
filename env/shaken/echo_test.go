package shaken_test

import (
	"math"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// returnOf plays a whole episode.
func returnOf(t *testing.T, id string, values settings.Values, actions []float32) (total float64) {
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
		total += step.Reward
	}
	return total
}

func TestAnEchoEarnsWhatTheWholeProtocolDoes(t *testing.T) {
	for echo, whole := range map[string][]float32{"rates": {9, -14, 9}, "phase": {9, -14, 14, -9}} {
		values := settings.Values{"control": "continuous", "duration": 2, "steps": len(whole), "reward": "shaped"}
		want := returnOf(t, "Accel-v0", values, whole)
		values["echo"] = echo
		if got := returnOf(t, "Accel-v0", values, whole[:2]); want <= 0 || math.Abs(got-want) > 1e-9 {
			t.Errorf("echo of the %s: the return is %g, want %g", echo, got, want)
		}
	}
}

func TestSplitCutsTheUsualStepOfAnyDuration(t *testing.T) {
	for duration, want := range map[float64]int{2: 24, 10: 120} {
		spec, err := env.Describe("Accel-v0", settings.Values{"duration": duration, "split": 3})
		if err != nil || spec.MaxSteps != want {
			t.Errorf("a duration of %g has %d steps, want %d (%v)", duration, spec.MaxSteps, want, err)
		}
	}
}
