package tof

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

func steady() Settings {
	s := Default()
	s.AtomNoise, s.CondensateNoise, s.DepthNoise, s.PositionNoise, s.Fringes = 0, 0, 0, 0, 0
	return s
}

func start(t testing.TB, s Settings, force float64, seed uint64) *Simulator {
	t.Helper()
	sim, err := New(s, force, seed)
	if err != nil {
		t.Fatal(err)
	}
	return sim
}

func TestConstantsMatchRubidium(t *testing.T) {
	if recoil := photonMomentum * photonMomentum / (2 * mass * planck); math.Abs(recoil-2027.8) > 0.05 {
		t.Errorf("recoil frequency %g Hz, want 2027.8", recoil)
	}
	if math.Abs(crossSection-0.2907) > 1e-4 {
		t.Errorf("cross section %g µm², want 0.2907", crossSection)
	}
	if q := Default().Quasimomentum(7.81e-26); math.Abs(q-0.12541) > 1e-5 {
		t.Errorf("quasimomentum %g, want 0.12541", q)
	}
}

func TestAnImpulseMovesThePeaksAndHardlyTheCentreOfMass(t *testing.T) {
	s := steady()
	s.Size, s.Field = 256, 14
	const force = 5e-26
	sim := start(t, s, force, 1)
	sim.release()
	if total := floats.Sum(sim.camera.expected); math.Abs(total/s.Atoms-1) > 1e-5 {
		t.Errorf("the image holds %g atoms of %g", total, s.Atoms)
	}
	pixel, q := s.Field/float64(s.Size), s.Quasimomentum(force)
	momentum := func(i int) float64 { return (float64(i/s.Size) + 0.5 - float64(s.Size)/2) * pixel }
	if top := momentum(floats.MaxIdx(sim.camera.expected)); math.Abs(top-q) > pixel/2 {
		t.Errorf("the central peak is at %g, want %g", top, q)
	}
	var centre float64
	for i, n := range sim.camera.expected {
		centre += n * momentum(i) / s.Atoms
	}
	// Poisson summation gives the condensate's response: 3a²σ²·exp(−a²σ²/2), with the lattice constant a = 4π/3.
	a2 := math.Pow(4*math.Pi/3, 2)
	if want := s.Condensate * 3 * a2 * math.Exp(-a2/2) * q; math.Abs(centre/want-1) > 0.03 {
		t.Errorf("the centre of mass moved by %g, want %g", centre, want)
	}
}

func TestPeaksRepeatWithTheReciprocalLattice(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		qx, qy := rapid.Float64Range(-1, 1).Draw(t, "qx"), rapid.Float64Range(-1, 1).Draw(t, "qy")
		m, n := float64(rapid.IntRange(-50, 50).Draw(t, "m")), float64(rapid.IntRange(-50, 50).Draw(t, "n"))
		moment := func(qx, qy float64) (sum float64) {
			for _, p := range braggPeaks(qx, qy, 1) {
				sum += p.weight * math.Cos(p.x+2*p.y+1)
			}
			return sum
		}
		if a, b := moment(qx, qy), moment(qx+1.5*m, qy+math.Sqrt(3)*(n+m/2)); math.Abs(a-b) > 1e-6 {
			t.Fatalf("%g, but %g a reciprocal vector away", a, b)
		}
	})
}

func TestAnEmptyPixelHasPhotonShotNoise(t *testing.T) {
	s := steady()
	s.Size, s.Field, s.Photons = 16, 20, 1
	sim, shot, corner := start(t, s, 0, 2), make([]float32, 16*16), make([]float64, 2000)
	for i := range corner {
		sim.Next(shot)
		corner[i] = float64(shot[0])
	}
	photons := math.Pow(20*129.45/16, 2)
	if got, want := stat.StdDev(corner, nil), math.Sqrt(2/photons); math.Abs(got/want-1) > 0.05 {
		t.Errorf("noise %g, want %g", got, want)
	}
}

func TestSeedAndForceSetTheNoise(t *testing.T) {
	shot := func(force float64, seed uint64) []float32 {
		dst := make([]float32, 64*64)
		start(t, Default(), force, seed).Next(dst)
		return dst
	}
	if !slices.Equal(shot(0, 1), shot(0, 1)) {
		t.Error("one seed gave two shots")
	}
	if shot(0, 1)[0] == shot(0, 2)[0] || shot(0, 1)[0] == shot(1e-40, 1)[0] {
		t.Error("two runs share their noise")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, force := range []float64{1, math.NaN(), math.Inf(-1)} {
		if _, err := New(Default(), force, 1); !input.Is(err) {
			t.Errorf("force %g: %v", force, err)
		}
	}
	s := Default()
	s.Size = 1 << 20
	if _, err := New(s, 0, 1); !input.Is(err) {
		t.Errorf("a huge image: %v", err)
	}
}

func BenchmarkNext(b *testing.B) {
	for name, size := range map[string]int{"64": 64, "202": 202} {
		b.Run(name, func(b *testing.B) {
			s := Default()
			s.Size = size
			sim, shot := start(b, s, 0, 1), make([]float32, size*size)
			for b.Loop() {
				sim.Next(shot)
			}
		})
	}
}
