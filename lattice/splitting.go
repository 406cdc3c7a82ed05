package lattice

import (
	"math"
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// A splitting integrates one step as kicks by the lattice potential at the Lobatto nodes, with exact drifts
// between them. With n drifts the error is of order V·h^2n, and a correction in the kicks cancels the term V²·h².
// These are the schemes SBAB_n of Laskar and Robutel, "High order symplectic integrators for perturbed Hamiltonian
// systems" (2001).
type splitting struct {
	nodes, weights []float64
	correction     float64
}

// splittings is indexed by the count of drifts.
var splittings = []splitting{
	1: newSplitting([]float64{0, 1}, []float64{1. / 2, 1. / 2}),
	2: newSplitting([]float64{0, 0.5, 1}, []float64{1. / 6, 4. / 6, 1. / 6}),
	3: newSplitting([]float64{0, 0.5 - math.Sqrt(5)/10, 0.5 + math.Sqrt(5)/10, 1},
		[]float64{1. / 12, 5. / 12, 5. / 12, 1. / 12}),
	4: newSplitting([]float64{0, 0.5 - math.Sqrt(21)/14, 0.5, 0.5 + math.Sqrt(21)/14, 1},
		[]float64{9. / 180, 49. / 180, 64. / 180, 49. / 180, 9. / 180}),
}

// splittingFor picks the cheapest splitting that keeps the accuracy, for a share of the longest step.
func splittingFor[T kernel.Float](share float64) *splitting {
	switch {
	case share < 0.03:
		return &splittings[1]
	case share < 0.25:
		return &splittings[2]
	case share < 0.6 || kernel.Lanes[T]() == kernel.Lanes[float32]():
		return &splittings[3]
	}
	return &splittings[4]
}

// newSplitting finds the correction from the second Magnus term: ∬(t₁ − t₂) = 1/6, less its quadrature.
func newSplitting(nodes, weights []float64) splitting {
	s := splitting{nodes, weights, 1. / 6}
	for i := range nodes {
		for j := range i {
			s.correction -= weights[i] * weights[j] * (nodes[i] - nodes[j])
		}
	}
	return s
}

// A kick is exp(i·(V/2)·time·cos 2x + i·V²·correction·sin² 2x). Two in a row add up.
type kick struct{ time, correction float64 }

func (s *splitting) kick(node int, step float64) kick {
	time := s.weights[node] * step
	return kick{time, time * step * step * s.correction}
}

// tap is the kick's amplitude to move by m orders.
func (k kick) tap(depth float64, m int) complex128 {
	const samples = 16
	var sum complex128
	for i := range samples {
		angle := math.Pi * (float64(i) + 0.5) / samples
		sin, cos := math.Sincos(angle)
		sum += cmplx.Rect(math.Cos(float64(m)*angle), depth/2*k.time*cos+depth*depth*k.correction*sin*sin)
	}
	return sum / samples
}
