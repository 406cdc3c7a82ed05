package main

import (
	"math"
	"testing"

	"github.com/gyrogym/gyrogym/env/envtest"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

func TestEnvironment(t *testing.T) { envtest.Check(t, "Depth-v0") }

// In a lattice that stands still, all that tells of the depth is the ground state's own populations.
func TestAStillLatticeHasTheGroundStatesInformation(t *testing.T) {
	const duration, delta = 6, 1e-3
	problem, err := task.New("depth", duration, map[string]any{"sigma_p": 0})
	if err != nil {
		t.Fatal(err)
	}
	result, err := task.Score(t.Context(), lattice.FromRates([]float64{0}, duration), problem)
	if err != nil {
		t.Fatal(err)
	}
	_, deeper := lattice.Bands(problem.Depth+delta, 0, 10)
	_, shallower := lattice.Bands(problem.Depth-delta, 0, 10)
	want := 0.0
	for order := range deeper[0] {
		slope := (math.Abs(deeper[0][order]) - math.Abs(shallower[0][order])) / (2 * delta)
		want += 4 * slope * slope / (duration * duration)
	}
	if math.Abs(result.Value()/want-1) > 1e-3 {
		t.Errorf("the information is %v, want %v", result.Value(), want)
	}
}
