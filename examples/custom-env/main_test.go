package main

import (
	"math"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/envtest"
)

func TestEnvironment(t *testing.T) { envtest.Check(t, "Qubit-v0") }

func TestResonantPulsesFollowRabisFormula(t *testing.T) {
	e, err := env.Make("Qubit-v0", map[string]any{"detuning": 0})
	if err != nil {
		t.Fatal(err)
	}
	e.Reset(0)
	excited := 0.0
	for range 8 {
		step, err := e.Step([]float32{0})
		if err != nil {
			t.Fatal(err)
		}
		excited += step.Reward
	}
	if want := math.Pow(math.Sin(8*0.25/2), 2); math.Abs(excited-want) > 1e-12 {
		t.Errorf("the excited population is %v, want %v", excited, want)
	}
}
