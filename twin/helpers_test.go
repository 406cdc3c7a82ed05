package twin

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/twin/shots"
	"github.com/gyrogym/gyrogym/twin/tof"
)

// testForce shifts pca by about 3σ in the default simulator.
const testForce = 2.25e-26

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func setOf(all ...[]float32) *shots.Set {
	set := &shots.Set{Shots: all}
	for i := range all {
		set.Names = append(set.Names, fmt.Sprint("shot", i))
	}
	return set
}

func simulateWith(s tof.Settings, n int, force float64, seed uint64) *shots.Set {
	sim, set := must(tof.New(s, force, seed)), setOf(make([][]float32, n)...)
	set.Path, set.Simulated = fmt.Sprint("run", seed), true
	for i := range n {
		set.Shots[i] = make([]float32, pixels)
		sim.Next(set.Shots[i])
	}
	return set
}

func simulate(n int, force float64, seed uint64) *shots.Set {
	return simulateWith(tof.Default(), n, force, seed)
}

func linearSettings() Settings {
	s := DefaultSettings()
	s.Detectors = []string{COM, COMSmoothed, Peaks, PCA, Matched, PCAFocused}
	return s
}

func tinySettings(steps int) Settings {
	s := DefaultSettings()
	s.Detectors, s.Width, s.Steps = allDetectors, 32, steps
	return s
}

// Fixtures, which tests only read.
var (
	trainingShots    = sync.OnceValue(func() *shots.Set { return simulate(400, 0, 1) })
	calibrationShots = sync.OnceValue(func() *shots.Set { return simulate(100, testForce, 2) })
	usualTrial       = sync.OnceValue(func() Trial {
		return Trial{simulate(200, 0, 3), []Push{{testForce, simulate(100, testForce, 4)}}, 38}
	})
	linearState = sync.OnceValue(func() state { return calibrated(trainingShots(), linearSettings()).state })
)

func linearModel() *Model { return &Model{state: linearState()} }

func calibrated(set *shots.Set, s Settings) *Model {
	m := must(Train(context.Background(), set, s, nil))
	must(0, m.Calibrate(context.Background(), calibrationShots(), testForce))
	return m
}

func (r *Result) of(detector string) Sensitivity {
	return find(r.Detectors, detector)
}

func wantRefusal(t *testing.T, err error, mention string) {
	t.Helper()
	if !input.Is(err) || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v, want an input error that mentions %q", err, mention)
	}
}

func wantWithin(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %.4g, want %.4g to %.4g", what, got, low, high)
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it trains on many shots")
	}
}
