package shots_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/twin/shots"
	"github.com/gyrogym/gyrogym/twin/tof"
)

func simulated(t *testing.T, s tof.Settings, n int, force float64) (all [][]float32) {
	t.Helper()
	sim, err := tof.New(s, force, uint64(s.Atoms))
	if err != nil {
		t.Fatal(err)
	}
	for range n {
		shot := make([]float32, s.Frames()*shots.Pixels)
		sim.Next(shot)
		all = append(all, shot)
	}
	return all
}

func leftOut(t *testing.T, all [][]float32, usual []float32) string {
	t.Helper()
	set, err := (&shots.Set{Path: "run", Shots: all}).Screen(t.Context(), usual)
	if err != nil || len(set.Shots)+len(set.LeftOut) != len(all) {
		t.Fatal(err)
	}
	return fmt.Sprint(set.LeftOut)
}

func TestOnlyAShotWithoutAtomsIsEmpty(t *testing.T) {
	for name, change := range map[string]func(*tof.Settings){
		"default":  func(*tof.Settings) {},
		"dim":      func(s *tof.Settings) { s.Photons = 2 },
		"sharp":    func(s *tof.Settings) { s.Atoms, s.PeakWidth, s.Photons = 2e4, 0.12, 20 },
		"unsteady": func(s *tof.Settings) { s.AtomNoise, s.PositionNoise, s.Fringes = 0.3, 60, 0.1 },
	} {
		s := tof.Default()
		change(&s)
		all := simulated(t, s, 100, 0)
		all[50] = simulated(t, s, 1, 5e-25)[0] // its peaks lie between the others'
		s.Atoms = 100
		all[7] = simulated(t, s, 1, 0)[0]
		all[7][99] = 50 // a cosmic ray
		if got := leftOut(t, all, nil); got != "[the shot 7 of run has no atoms]" {
			t.Errorf("%s: %s", name, got)
		}
		if got := leftOut(t, all[7:8], all[0]); got != "[the shot 0 of run has no atoms]" {
			t.Errorf("%s, alone: %s", name, got)
		}
	}
}

func TestWithoutACloudNoShotIsEmpty(t *testing.T) {
	rng, all := rand.New(rand.NewPCG(1, 2)), make([][]float32, 300)
	for i := range shots.Pixels * len(all) {
		all[i%len(all)] = append(all[i%len(all)], rng.Float32())
	}
	if got := leftOut(t, all, nil); got != "[]" {
		t.Error(got)
	}
}

func TestACopyIsFoundThoughRounded(t *testing.T) {
	all := simulated(t, tof.Default(), 40, 0)
	all[4], all[30] = all[3], slices.Clone(all[9])
	for i, x := range all[30] {
		all[30][i] = float32(math.Round(1000*float64(x)) / 1000)
	}
	if got := leftOut(t, all, nil); got != "[the shot 4 of run repeats 3 the shot 30 of run repeats 9]" {
		t.Error(got)
	}
}

func TestLightFramesMustBeBrighter(t *testing.T) {
	s := tof.Default()
	s.RawFrames = true
	raw := simulated(t, s, 40, 0)
	frame := func(shot, role int) []float32 { return raw[shot][role*shots.Pixels:][:shots.Pixels] }
	for want, pair := range map[string]func(i int) (atoms, light []float32){
		"brighter than the":       func(i int) (_, _ []float32) { return frame(2*i, 0), frame(2*i+1, 0) },
		"no brighter":             func(i int) (_, _ []float32) { return frame(2*i, 1), frame(2*i+1, 1) },
		"atoms frame is brighter": func(i int) (_, _ []float32) { return frame(i, 1), frame(i, 0) },
		"<nil>": func(i int) (_, light []float32) { // a probe that droops by more than the atoms absorb
			for _, x := range frame(i, 1) {
				light = append(light, 0.85*x)
			}
			return frame(i, 0), light
		},
	} {
		var file strings.Builder
		i := 0
		err := shots.WriteNPY(&file, []int{20, 2, shots.Side, shots.Side}, func(dst []float32) error {
			atoms, light := pair(i)
			copy(dst, slices.Concat(atoms, light))
			i++
			return nil
		})
		path := filepath.Join(t.TempDir(), "raw.npy")
		if err != nil || os.WriteFile(path, []byte(file.String()), 0o600) != nil {
			t.Fatal(err)
		}
		_, err = shots.Load(t.Context(), path, shots.Preparation{Frames: []string{"atoms", "light"}})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
