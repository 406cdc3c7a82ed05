//go:build slow

package full2d

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task/belt"
)

// plainGrid solves the paper's Hamiltonian as it is written, by splitting on a grid in x and y.
// It returns ψ[y][x].
func plainGrid(l line, p, belt lattice.Protocol, ph lattice.Apparatus, steps int) matrix {
	n, dt := len(l.x), p.Duration()/float64(steps)
	psi, across, along := newMatrix(n, n), l.packet(ph.Depth, ph.SigmaP, true), l.packet(ph.Depth, ph.SigmaP, false)
	xHalf, xWhole, yWhole := make(matrix, n), make(matrix, n), make(matrix, n)
	for i, at := range l.x {
		cmplxs.ScaleTo(psi[i], across[i], along)
		xHalf[i], xWhole[i], yWhole[i] = l.drift(ph.Omega*at, dt/2), l.drift(ph.Omega*at, dt), l.drift(-ph.Omega*at, dt)
	}
	column := make([]complex128, n)
	for step := range steps {
		t := (float64(step) + 0.5) * dt
		xKick, yKick, xDrift := l.lattice(ph.Depth, p.At(t), dt), l.lattice(ph.Depth, belt.At(t), dt/2), xWhole
		if step == 0 {
			xDrift = xHalf
		}
		for i, row := range psi {
			l.inMomentum(row, xDrift[i])
			cmplxs.Mul(row, xKick)
		}
		for j := range n {
			for i := range n {
				column[i] = psi[i][j] * yKick[i]
			}
			l.inMomentum(column, yWhole[j])
			for i := range n {
				psi[i][j] = column[i] * yKick[i]
			}
		}
	}
	for i, row := range psi {
		l.inMomentum(row, xHalf[i])
	}
	return psi
}

// leadingWeight is the greatest squared singular value, by power iteration.
func leadingWeight(psi matrix) (weight float64) {
	v := psi[0]
	for range 100 {
		image := make([]complex128, len(v))
		for _, row := range psi {
			cmplxs.AddScaled(image, cmplxs.Dot(row, v), row)
		}
		weight = cmplxs.Norm(image, 2) / cmplxs.Norm(v, 2)
		v = image
	}
	return weight
}

func TestItMatchesAPlainGrid(t *testing.T) {
	const sites, pointsPerSite = 32, 16
	p, ph := shaking(8), paper(t)
	ph.SigmaP, ph.Omega, ph.BeltSpeed, ph.BeltAcceleration = 0.15, 0.02, 3, 7
	// This belt strays from the ideal motion, as a designed one does.
	phases := lattice.FromRates([]float64{-2, -8, -5, -3, 1, 7, 4, 6}, 0.25)
	got, err := Solve(t.Context(), p, ph, Settings{Belt: belt.Belt{Phases: phases}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	l := newLine(sites, pointsPerSite)
	psi := plainGrid(l, p, phases, ph.Apparatus, 1000)
	weight := leadingWeight(psi)

	// Both are summed into the plain grid's momenta, and compared by total variation.
	difference := make([]float64, len(l.p))
	for _, row := range psi {
		for i, z := range l.fft.Coefficients(nil, row) {
			difference[i] += abs2(z) / float64(len(row))
		}
	}
	spacing := got.Momentum.At[1] - got.Momentum.At[0]
	if math.Abs(spacing-l.p[1]) > 1e-12 {
		t.Fatalf("the solver's momenta are %v apart", spacing)
	}
	for i, p := range got.Momentum.At {
		difference[(int(math.Round(p/spacing))+4*len(l.p))%len(l.p)] -= got.Momentum.All[i]
	}
	variation := floats.Norm(difference, 1) / 2
	t.Logf("leading weight %.5f, on the grid %.5f; %d terms; total variation %.2g",
		got.Weights[0], weight, len(got.Weights), variation)
	if weight > 0.9 || math.Abs(got.Weights[0]-weight) > 1e-3 || variation > 1e-3 {
		t.Fail()
	}
}
