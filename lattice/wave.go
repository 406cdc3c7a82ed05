package lattice

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Wave is a state on a grid. Entry (n+Reach)·len(Q) + i of its amplitudes is at the momentum Q[i] + 2n.
type Wave struct {
	Q     []float64 // evenly spaced
	Reach int
	C     []complex128 // Σ|C|² = 1
	D     []complex128 // ∂C/∂Ω, over Sagnac
	Tilt  []complex128 // ∂C/∂a, over Sagnac; nil unless the physics rejects tilt
}

func (b *basis[T]) newWave(tilt bool) *Wave {
	n := b.orders() * len(b.q)
	w := &Wave{Q: b.q, Reach: b.reach, C: make([]complex128, n), D: make([]complex128, n)}
	if tilt {
		w.Tilt = make([]complex128, n)
	}
	return w
}

// unpack fills w from one copy in the sheets of its tangents.
func (b *basis[T]) unpack(w *Wave, sheets []T, copyIndex int) {
	for order := range b.orders() {
		for i := range b.q {
			at := order*len(b.q) + i
			w.C[at], w.D[at] = b.get(sheets, order, copyIndex+i)
			if w.Tilt != nil {
				_, w.Tilt[at] = b.get(sheets[b.size():], order, copyIndex+i)
			}
		}
	}
}

// Momentum is that of an entry.
func (w *Wave) Momentum(entry int) float64 {
	return w.Q[entry%len(w.Q)] + 2*float64(entry/len(w.Q)-w.Reach)
}

// Populations returns the population of each order, from −Reach.
func (w *Wave) Populations() []float64 {
	populations := make([]float64, 2*w.Reach+1)
	for i, c := range w.C {
		populations[i/len(w.Q)] += square(c)
	}
	return populations
}

// Quantum returns the quantum Fisher information 4·(⟨d|d⟩ − |⟨c|d⟩|²), which no read-out exceeds.
func (w *Wave) Quantum() float64 { return w.covariance(w.D, w.D) }

func (w *Wave) covariance(a, b []complex128) float64 {
	return 4 * real(cmplxs.Dot(a, b)-cmplxs.Dot(a, w.C)*cmplxs.Dot(w.C, b))
}

// freeze adds to the tangents what they would still gain from an exposure if the momenta stayed as they are.
func (w *Wave) freeze(rest exposure) {
	for i, c := range w.C {
		gain := complex(0, -w.Momentum(i)) * c
		w.D[i] += complex(rest.rotation, 0) * gain
		if w.Tilt != nil {
			w.Tilt[i] += complex(rest.tilt, 0) * gain
		}
	}
}

// quantumLeft is the quantum information on Ω that an unknown tilt leaves.
func (w *Wave) quantumLeft() float64 {
	left := w.Quantum()
	if w.Tilt != nil {
		if tilt := w.covariance(w.Tilt, w.Tilt); tilt > 0 {
			cross := w.covariance(w.D, w.Tilt)
			left -= cross * cross / tilt
		}
	}
	return left
}

// trimmed is w without the outer orders that hold under a millionth of its atoms and of its information.
func (w *Wave) trimmed() *Wave {
	negligible := func(amplitudes []complex128, cut int) bool {
		outer := math.Hypot(cmplxs.Norm(amplitudes[:cut], 2), cmplxs.Norm(amplitudes[len(amplitudes)-cut:], 2))
		return outer <= 1e-3*cmplxs.Norm(amplitudes, 2)
	}
	inner, cut := *w, 0
	for next := len(w.Q); inner.Reach > 0 && negligible(w.C, next) && negligible(w.D, next); next += len(w.Q) {
		inner.Reach, cut = inner.Reach-1, next
	}
	if inner.C, inner.D = w.C[cut:len(w.C)-cut], w.D[cut:len(w.C)-cut]; w.Tilt != nil {
		inner.Tilt = w.Tilt[cut : len(w.C)-cut]
	}
	return &inner
}

// Refine returns w on factor times as many quasimomenta. The amplitudes are band-limited in q, by how far the
// atoms travel, and vanish at the ends of the grid, so Fourier interpolation is exact.
func (w *Wave) Refine(factor int) *Wave {
	points := len(w.Q)
	if points == 1 || factor == 1 {
		return w
	}
	many := points * factor
	fine := &Wave{Q: make([]float64, many), Reach: w.Reach}
	for i := range fine.Q {
		fine.Q[i] = w.Q[0] + float64(i)*(w.Q[1]-w.Q[0])/float64(factor)
	}
	scale := 1 / (complex(float64(points), 0) * cmplx.Sqrt(complex(float64(factor), 0)))
	refine := func(amplitudes []complex128) []complex128 {
		if amplitudes == nil {
			return nil
		}
		refined := make([]complex128, len(amplitudes)*factor)
		type plan struct{ coarse, fine *fourier.CmplxFFT }
		plans := make([]plan, parallel.Workers())
		parallel.For(2*w.Reach+1, func(worker, order int) {
			if plans[worker].fine == nil {
				plans[worker] = plan{fourier.NewCmplxFFT(points), fourier.NewCmplxFFT(many)}
			}
			spectrum := plans[worker].coarse.Coefficients(nil, amplitudes[order*points:][:points])
			row := refined[order*many:][:many]
			cmplxs.ScaleTo(row[:points/2], scale, spectrum[:points/2])
			cmplxs.ScaleTo(row[many-points/2:], scale, spectrum[points/2:])
			plans[worker].fine.Sequence(row, row)
		})
		return refined
	}
	fine.C, fine.D, fine.Tilt = refine(w.C), refine(w.D), refine(w.Tilt)
	return fine
}

func square(c complex128) float64 { return real(c)*real(c) + imag(c)*imag(c) }

// slope is ∂|c|², given d = ∂c.
func slope(c, d complex128) float64 { return 2 * (real(c)*real(d) + imag(c)*imag(d)) }
