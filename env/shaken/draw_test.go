package shaken_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/envtest"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

func drawn(e *shaken.Env, seed uint64) shaken.Design {
	e.Reset(seed)
	return e.Design().(shaken.Design)
}

func TestDrawsAreUniformAndMissTheHeldOutOnes(t *testing.T) {
	e := mustMake(t, "GyroDrawn-v0", settings.Values{"control": "continuous", "omega_range": 1e-3})
	var heldOut, omegas []float64
	for _, seed := range e.Spec().Chance.HeldOut {
		p := drawn(e, seed).Problem
		heldOut, omegas = append(heldOut, p.Depth), append(omegas, p.Omega)
	}
	if first := stat.Mean(heldOut[:8], nil); math.Abs(first-10) > 0.05 {
		t.Errorf("the first eight have a mean of %v", first)
	}
	slices.Sort(heldOut)
	slices.Sort(omegas)
	for i := range 64 {
		x := (float64(i)+0.5)/32 - 1
		if math.Abs(heldOut[i]-10-x) > 1e-12 || math.Abs(omegas[i]-1e-3*x) > 1e-15 {
			t.Fatalf("held-out draw %d is at %v and %v", i, heldOut[i], omegas[i])
		}
	}
	var depths, rotations []float64
	for seed := range uint64(2000) {
		p := drawn(e, seed).Problem
		depths, rotations = append(depths, p.Depth-10), append(rotations, p.Omega/1e-3)
		if slices.Contains(heldOut, p.Depth) {
			t.Fatalf("seed %d draws a held-out depth", seed)
		}
	}
	for _, x := range [][]float64{depths, rotations} {
		if mean, variance := stat.MeanVariance(x, nil); math.Abs(mean) > 0.04 || math.Abs(variance-1./3) > 0.02 {
			t.Errorf("the draws have a mean of %v and a variance of %v", mean, variance)
		}
	}
	if r := stat.Correlation(depths, rotations, nil); math.Abs(r) > 0.07 {
		t.Errorf("the depth and Ω have a correlation of %v", r)
	}
}

func TestADrawnEpisodeIsOneAtItsConditions(t *testing.T) {
	for _, omegaRange := range []float64{0, 1e-3} {
		e := mustMake(t, "GyroDrawn-v0", settings.Values{"omega_range": omegaRange, "observe_draw": true})
		got, last := playRandomly(t, e)
		p := e.Design().(shaken.Design).Problem
		orders := 2*e.Spec().Model.(shaken.Model).Grid().Reach + 1
		plain := mustMake(t, "GyroPlaneWave-v0", settings.Values{"depth": p.Depth, "omega": p.Omega, "orders": orders})
		want, _ := playRandomly(t, plain)
		if !slices.Equal(got, want) || p.DepthError != 0 || p.Depth == 10 {
			t.Errorf("at depth %v it earns %v, not %v", p.Depth, got[len(got)-1], want[len(want)-1])
		}
		if seen := last[9:]; math.Abs(float64(seen[0])*1e-3-p.Omega) > 1e-9 || float64(seen[1]) != p.Depth-10 {
			t.Errorf("it observes %v at Ω = %v and depth %v", seen, p.Omega, p.Depth)
		}
	}
}

func TestASeedCanNameItsDraw(t *testing.T) {
	e := mustMake(t, "GyroDrawn-v0", nil)
	whole := drawn(e, e.Spec().Chance.Nominal).Problem
	if whole.Depth != 10 || whole.DepthError != 0.1 {
		t.Errorf("the nominal design is for %+v", whole.Conditions)
	}
	for _, depth := range []float64{9, 10, 10.37, 11} {
		seed, err := shaken.SeedFor(whole, 0, depth)
		if got := drawn(e, seed).Problem.Depth; err != nil || math.Abs(got-depth) > 1e-12 {
			t.Errorf("depth %v gave %v, %v", depth, got, err)
		}
	}
	for _, outside := range [][2]float64{{0, 11.01}, {1e-4, 10}, {0, math.NaN()}} {
		if _, err := shaken.SeedFor(whole, outside[0], outside[1]); !input.Is(err) {
			t.Errorf("%v gave %v", outside, err)
		}
	}
}

func TestObservedCountsHaveShotNoise(t *testing.T) {
	const atoms, central = 1000, 3
	exact := float64(mustMake(t, "GyroPlaneWave-v0", nil).Reset(0)[central])
	for observation, length := range map[string]int{"paper": 9, "full": 23} {
		e := mustMake(t, "GyroPlaneWave-v0", settings.Values{"observed_atoms": atoms, "observation": observation})
		var shares []float64
		for seed := range uint64(2000) {
			shares = append(shares, float64(e.Reset(seed)[central]))
		}
		mean, variance := stat.MeanVariance(shares, nil)
		if math.Abs(mean-exact) > 1e-3 || math.Abs(variance*atoms/(exact*(1-exact))-1) > 0.1 {
			t.Errorf("%s: P₀ = %v is seen with a mean of %v and a variance of %v", observation, exact, mean, variance)
		}
		if again := e.Reset(7); float64(again[central]) != shares[7] || len(again) != length {
			t.Errorf("%s: the seed does not decide %v", observation, again)
		}
	}
}

func TestDrawsThatAreRefused(t *testing.T) {
	for want, values := range map[string]settings.Values{
		"needs a range": {"depth_error": 0}, "env.over": {"over": "worst"},
		"needs env.draw": {"draw": false, "observe_draw": true},
	} {
		if _, err := env.Make("GyroDrawn-v0", values); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v", values, err)
		}
	}
}

func TestTheDrawnGyroscopeKeepsTheRules(t *testing.T) { envtest.Check(t, "GyroDrawn-v0") }
