package count

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/lab/camera"
	"github.com/gyrogym/gyrogym/twin/shots"
)

var cameras = map[string]func(*camera.Settings){
	"default":     func(*camera.Settings) {},
	"no fringes":  func(s *camera.Settings) { s.Fringes, s.Thermal = 0, 0 },
	"overlapping": func(s *camera.Settings) { s.Spacing, s.Width, s.Density = 14, 4, 3 },
	"saturated":   func(s *camera.Settings) { s.Density = 12 },
	"dim":         func(s *camera.Settings) { s.Photons, s.Density = 100, 6 },
	"steep":       func(s *camera.Settings) { s.Angle, s.Wander, s.Thermal, s.Fringes = -125, 2.5, 1, 0.03 },
	"wide":        func(s *camera.Settings) { s.Cols = 512 }, // which is counted in larger cells
	"sharp":       func(s *camera.Settings) { s.Spacing, s.Width, s.Angle = 12, 1, 90 },
}

var scenes = map[string]func(*scene){
	"Thomas-Fermi":   func(s *scene) { s.profile, s.widthY, s.unequal = thomasFermi, 4.5, 0.08 },
	"smooth":         func(s *scene) { s.smooth, s.widthX, s.unequal = true, 2.2, -0.1 },
	"clipped":        func(s *scene) { s.smooth, s.perAtom, s.ceiling = true, 0.012, 2.5 },
	"uneven probe":   func(s *scene) { s.photons, s.profile = 2000, thomasFermi },
	"strip":          func(s *scene) { s.rows, s.zero, s.step = 28, 83.3+13.6i, 22.5+0.3i },
	"bimodal":        withHalos(bose, 8, populations),
	"unlike halos":   withHalos(bose, 11, []float64{0, 0.2, 0.3, 0.9, 0.5, 0.1, 0}),
	"halo at rest":   withHalos(bose, 10, []float64{3: 2}),
	"Gaussian halos": withHalos(gaussian, 10, []float64{0, 0.2, 0.3, 0.9, 0.5, 0.1, 0}),
	"faint halos":    withHalos(bose, 9, []float64{0, 0, 0.02, 0.04, 0.03, 0, 0}),
	"saturated halos": func(s *scene) {
		withHalos(bose, 10, populations)(s)
		s.perAtom, s.unabsorbed = 0.008, 0.1
	},
	"blurred": func(s *scene) {
		s.profile = func(rng *rand.Rand) complex128 { return 0.9*thomasFermi(rng) + 0.4*gaussian(rng) }
	},
	"two-humped": func(s *scene) {
		s.profile = func(rng *rand.Rand) complex128 {
			return 0.7*gaussian(rng) + complex(1.6*float64(rng.IntN(2))-0.8, 0)*s.step/22.6
		}
	},
}

func withHalos(profile func(*rand.Rand) complex128, width float64, atoms []float64) func(*scene) {
	return func(s *scene) { s.profile, s.halos, s.haloWidth, s.haloProfile = thomasFermi, atoms, width, profile }
}

// rehearse returns the simulated camera's shots of random populations.
func rehearse(t testing.TB, s camera.Settings, n int) (Source, Settings, [][]float64) {
	rng, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	truth := make([][]float64, n)
	for i := range truth {
		truth[i] = draw(rng)
	}
	view, err := s.Write(t.Context(), dir, -3, truth, 7, nil)
	if err != nil {
		t.Fatal(err)
	}
	rough := Settings{Zero: view.Zero, First: view.First, Atoms: view.Atoms}
	rough.Zero[0], rough.First[1] = math.Round(rough.Zero[0]+1), math.Round(rough.First[1]-1)
	return Files(dir, shots.Preparation{Frames: []string{"atoms", "light", "dark"}}), rough, truth
}

func mustCount(t testing.TB, source Source, s Settings) *Result {
	t.Helper()
	r, err := Count(t.Context(), source, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func checkCamera(t *testing.T, name string, n int) {
	s := camera.Default()
	cameras[name](&s)
	source, rough, truth := rehearse(t, s, n)
	checkPulls(t, mustCount(t, source, rough), truth, false)
}

func checkScene(t *testing.T, name string, n int) {
	s := usualScene()
	scenes[name](&s)
	images, truth := s.shoot(3, n)
	rough := s.settings()
	rough.Atoms = meanAtoms(truth)
	checkPulls(t, mustCount(t, Images(images...), rough), truth, s.halos != nil)
}

func TestCountsOfTheSimulatedCameraAreWithinTheirErrors(t *testing.T) { checkCamera(t, "default", 24) }

func TestThermalHalosAreNotCounted(t *testing.T) { checkScene(t, "bimodal", 12) }

func TestCountsOfOtherShapesAreWithinTheirErrors(t *testing.T) { checkScene(t, "Thomas-Fermi", 24) }
