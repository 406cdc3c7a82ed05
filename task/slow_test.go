//go:build slow

package task_test

import (
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

func TestASecondRangeKeepsANarrowDip(t *testing.T) {
	for _, depths := range []string{"", "depth_error=1e-6"} {
		problem := gyroscope(31.25, "sigma_p=0 omega_range=5e-5 over=worst "+depths)
		worst := mustScore(t, reference("searched-plane-wave.csv"), problem)
		near(t, "the worst case "+depths, worst.Value(), 18.02, 0.04)
	}
}

func TestAWiderRangeNeverRaisesAWorstCase(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := lattice.FromRates(randomRates(rapid.Uint64().Draw(t, "seed"), 4, 16), 0.25)
		wide := gyroscope(1, "sigma_p=0 belt_speed=40 belt_acceleration=200 over=worst")
		wide.OmegaRange = rapid.SampledFrom([]float64{0, 1e-4, 3e-3, 1e-2}).Draw(t, "omega range")
		wide.DepthError = rapid.SampledFrom([]float64{0, 1e-6, 0.01, 0.1}).Draw(t, "depth error")
		narrow := wide
		narrow.OmegaRange *= rapid.SampledFrom([]float64{0, 0.37, 1}).Draw(t, "share of the omega range")
		narrow.DepthError *= rapid.SampledFrom([]float64{0, 0.81}).Draw(t, "share of the depth error")
		over, within := mustScore(t, p, wide), mustScore(t, p, narrow)
		if over.Value() > within.Value()*(1+2e-3)+2e-5*within.Figure(task.QuantumFisher) {
			t.Fatalf("the wide range gives %v, and the narrow one %v", over.Value(), within.Value())
		}
	})
}

// One row takes the lattice through a million radians.
func TestALongTravelTakesLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := mustScore(t, reference("long-travel.csv"), planeWave(31.25))
	runtime.ReadMemStats(&after)
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
		t.Errorf("it allocated %d MB", allocated)
	}
	// So fast a lattice leaves the atoms as they were.
	near(t, "the population of the order 0", result.Wave.Populations()[result.Wave.Reach], 0.72566, 1e-3)
}
