package camera_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lab/camera"
	"github.com/gyrogym/gyrogym/twin/shots"
)

func TestAnOrderCastsItsShadowWhereTheViewSays(t *testing.T) {
	s, dir := camera.Default(), t.TempDir()
	s.Rows, s.Cols, s.Angle = shots.Side, shots.Side, 30
	s.Wander, s.Thermal, s.Fringes, s.Saturation, s.Photons, s.Width = 0, 0, 0, 20, 1e9, 2
	view, err := s.Write(t.Context(), dir, 0, [][]float64{{0, 1000}}, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	set, err := shots.Load(t.Context(), dir, shots.Preparation{Frames: []string{"atoms", "light", "dark"}})
	if err != nil || !set.Simulated {
		t.Fatal(set, err)
	}
	var sum, x, y float64
	for i, density := range set.Shots[0] {
		d := float64(density)
		sum, x, y = sum+d, x+d*float64(i%shots.Side), y+d*float64(i/shots.Side)
	}
	if math.Abs(sum/(s.Density*2*math.Pi*4)-1) > 1e-3 || math.Hypot(x/sum-view.First[0], y/sum-view.First[1]) > 0.2 {
		t.Errorf("a shadow of %g at %g, %g for %+v", sum, x/sum, y/sum, view)
	}
	got := strings.Join(view.Flags(), " ")
	if got != "--zero 32,32 --first 53,44 --atoms 1000 --frames atoms,light,dark" {
		t.Error(got)
	}
}

func TestTheSeedDecidesTheFrames(t *testing.T) {
	frames := func(seed uint64) []byte {
		dir := t.TempDir()
		if _, err := camera.Default().Write(t.Context(), dir, -1, [][]float64{{10, 500, 90}}, seed, nil); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(filepath.Join(dir, "shots.npy"))
		return data
	}
	if first := frames(1); !bytes.Equal(first, frames(1)) || bytes.Equal(first, frames(2)) {
		t.Error("the frames do not follow the seed")
	}
}

func TestImpossibleShotsAreRefused(t *testing.T) {
	for lowest, atoms := range map[int][][]float64{0: nil, 1: {{-1}}, 2: {{math.NaN()}}, 900: {{5}}} {
		if _, err := camera.Default().Write(t.Context(), t.TempDir(), lowest, atoms, 1, nil); !input.Is(err) {
			t.Errorf("%v: %v", atoms, err)
		}
	}
}
