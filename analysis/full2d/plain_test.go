package full2d

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/gyrogym/gyrogym/lattice"
)

// A line is a plain periodic grid in the laboratory's frame. It shares no numerics with the solver.
type line struct {
	x, p []float64 // in the order of the Fourier transform
	fft  *fourier.CmplxFFT
}

func newLine(sites, pointsPerSite int) line {
	n := sites * pointsPerSite
	l := line{make([]float64, n), make([]float64, n), fourier.NewCmplxFFT(n)}
	for i := range n {
		signed := float64((i+n/2)%n - n/2)
		l.x[i], l.p[i] = signed*math.Pi/float64(pointsPerSite), signed*2/float64(sites)
	}
	return l
}

// packet returns a normalised packet by position: of the ground band, or else of the q = 0 ground state.
func (l line) packet(depth, sigma float64, band bool) []complex128 {
	const reach = 12
	psi := make([]complex128, len(l.p))
	grounds := map[float64][]float64{}
	for i, p := range l.p {
		order := math.Floor(p/2 + 0.5)
		q, at := p-2*order, 0.0
		if band {
			at = math.Round(q*1e9) / 1e9
		}
		if grounds[at] == nil {
			_, states := lattice.Bands(depth, at, reach)
			grounds[at] = states[0]
		}
		psi[i] = complex(math.Abs(grounds[at][reach+int(order)])*math.Exp(-q*q/(4*sigma*sigma)), 0)
	}
	l.fft.Sequence(psi, psi)
	cmplxs.ScaleReal(1/cmplxs.Norm(psi, 2), psi)
	return psi
}

// drift is exp(−i·(p² + velocity·p)·dt), with the factor that a transform and its inverse need.
func (l line) drift(velocity, dt float64) []complex128 {
	turns := make([]complex128, len(l.p))
	for i, p := range l.p {
		turns[i] = cmplx.Rect(1/float64(len(l.p)), -(p+velocity)*p*dt)
	}
	return turns
}

func (l line) inMomentum(psi, turns []complex128) {
	l.fft.Coefficients(psi, psi)
	cmplxs.Mul(psi, turns)
	l.fft.Sequence(psi, psi)
}

// lattice is exp(i·(V/2)·cos(2x + phase)·dt).
func (l line) lattice(depth, phase, dt float64) []complex128 {
	turns := make([]complex128, len(l.x))
	for i, x := range l.x {
		turns[i] = cmplx.Rect(1, depth/2*math.Cos(2*x+phase)*dt)
	}
	return turns
}
