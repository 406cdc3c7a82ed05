package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func normal(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

func near(t interface {
	Helper()
	Fatalf(string, ...any)
}, what string, got float32, want, tolerance float64,
) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func TestOptimizersFollowTheirEquations(t *testing.T) {
	ForEachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{0, 1, 16, 37, 5000} {
			w0, g0, m0, s0 := normal(rng, n), normal(rng, n), normal(rng, n), slices.Repeat([]float32{0.3}, n)
			w, g, m := slices.Clone(w0), slices.Clone(g0), slices.Clone(m0)
			SGD(w, g, m, 0.5, 0.1, 0.9)
			aw, ag, am := slices.Clone(w0), slices.Clone(g0), slices.Clone(m0)
			Adam(aw, ag, am, s0, 0.5, 0.1, 0.2, 0.01, 1e-3)
			mixed := slices.Clone(w0)
			Lerp(mixed, g0, 0.25)
			squares := 0.0
			for i := range n {
				w0, g0, m0 := float64(w0[i]), float64(g0[i]), float64(m0[i])
				near(t, "SGD's weight", w[i], w0-0.1*(0.9*m0+0.5*g0), 1e-6)
				near(t, "Adam's weight", aw[i], w0-0.1*(0.8*m0+0.1*g0)/(math.Sqrt(0.297+0.0025*g0*g0)+1e-3), 1e-6)
				near(t, "a used gradient", g[i]+ag[i], 0, 0)
				near(t, "Lerp", mixed[i], 0.75*w0+0.25*g0, 1e-6)
				squares += w0 * w0
			}
			near(t, "SumSquares", float32(SumSquares(w0)), squares, 1e-5)
		}
	})
}

func TestDyingAveragesNeverBecomeDenormal(t *testing.T) {
	ForEachLevel(t, func(t *testing.T) {
		ones := func() []float32 { return slices.Repeat([]float32{1}, 17) }
		w, g, velocity, m, s := ones(), make([]float32, 17), ones(), ones(), ones()
		for range 3000 {
			SGD(w, g, velocity, 1, 0.1, 0.9)
			Adam(w, g, m, s, 1, 0.1, 0.1, 0.1, 1e-8)
			for _, x := range slices.Concat(velocity, m, s) {
				if x != 0 && x < 1e-32 {
					t.Fatalf("an average fell to %g", x)
				}
			}
		}
	})
}
