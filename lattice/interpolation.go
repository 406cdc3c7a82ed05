package lattice

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// Interpolated returns w on factor times as many quasimomenta. The amplitudes are band-limited in q, by how far the
// atoms travel, and vanish at the ends of the grid or else run on into the next order, so Fourier interpolation is
// exact.
func (w *Wave) Interpolated(factor int) *Wave {
	points := len(w.Q)
	if points == 1 || factor <= 1 {
		return w
	}
	q := make([]float64, points*factor)
	for i := range q {
		q[i] = w.Q[0] + float64(i)*(w.Q[1]-w.Q[0])/float64(factor)
	}
	if w.fillsZone() {
		points = len(w.C)
	}
	fine := w.mapped(q, w.Reach, func([]complex128) []complex128 { return make([]complex128, len(w.C)*factor) })
	many, interpolators := points*factor, make([]*interpolator, parallel.Workers())
	parallel.For(len(w.C)/points, func(worker, i int) {
		if interpolators[worker] == nil {
			interpolators[worker] = newInterpolator(points, factor)
		}
		for k, d := range w.D {
			interpolators[worker].run([2][]complex128{fine.C[i*many:], fine.D[k][i*many:]},
				[2][]complex128{w.C[i*points:], d[i*points:]})
		}
	})
	return fine
}

// An interpolator takes a pair of stretches to more points. The vector kernels transform only powers of 2, so it
// takes the fine points as a few interleaved combs of such a length.
type interpolator struct {
	fft
	coarse  *fourier.CmplxFFT
	spectra [2][]complex128
	shifts  []complex128 // by which each term moves on to the next comb
	rows    []float64
	combs   int
	scale   float64
}

func newInterpolator(points, factor int) *interpolator {
	many := points * factor
	teeth := min(many&-many, 2*powerOfTwo(points)) // more would only transform zeros, and leave the cache
	p := &interpolator{
		fft: sharedFFT(teeth / lanes64), coarse: fourier.NewCmplxFFT(points), combs: many / teeth,
		spectra: [2][]complex128{make([]complex128, points), make([]complex128, points)},
		rows:    kernel.Aligned[float64](4 * teeth),
		scale:   1 / (float64(points) * math.Sqrt(float64(factor))),
	}
	for term := range points {
		p.shifts = append(p.shifts, cmplx.Rect(1, 2*math.Pi*float64(signed(term, points))/float64(many)))
	}
	return p
}

// signed is the frequency of a term of a spectrum.
func signed(term, points int) int {
	if 2*term < points {
		return term
	}
	return term - points
}

func (p *interpolator) run(fine, coarse [2][]complex128) {
	const row = 4 * lanes64
	points, teeth := len(p.shifts), len(p.rows)/4
	for k, spectrum := range p.spectra {
		p.coarse.Coefficients(spectrum, coarse[k][:points])
	}
	c, d := p.spectra[0], p.spectra[1]
	for comb := range p.combs {
		clear(p.rows)
		for term, shift := range p.shifts {
			index := signed(term, points) & (teeth - 1)
			x := p.rows[index/lanes64*row+index%lanes64:][:3*lanes64+1]
			x[0] += real(c[term])
			x[lanes64] += imag(c[term])
			x[2*lanes64] += real(d[term])
			x[3*lanes64] += imag(d[term])
			c[term] *= shift
			d[term] *= shift
		}
		p.toPositions(p.rows, 0)
		scale, apart := p.scale, p.combs*teeth/lanes64
		for r := range teeth / lanes64 {
			x, at := p.rows[r*row:][:row], comb+p.combs*p.place(r, 0)
			for lane := range lanes64 {
				fine[0][at+lane*apart] = complex(scale*x[lane], scale*x[lanes64+lane])
				fine[1][at+lane*apart] = complex(scale*x[2*lanes64+lane], scale*x[3*lanes64+lane])
			}
		}
	}
}
