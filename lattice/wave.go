package lattice

import (
	"math"

	"gonum.org/v1/gonum/cmplxs"
)

// A Wave is a state on a grid, in the frame that moves with the lattice.
// Its amplitudes are at the momenta Q[i] + 2n + Shift, order by order from n = −Reach.
type Wave struct {
	Q     []float64 // evenly spaced
	Reach int
	Shift float64 // what an acceleration or a launch has added to a packet's momenta; 0 in a search

	C []complex128   // Σ|C|² = 1
	D [][]complex128 // the derivative of C by each tangent of the [Start], or else its partner

	Bloch         Bloch // of the lattice that it was evolved in
	Interpolation int   // as in its [Grid]

	envelope []float64 // the packet's amplitude at each q
	reused   bool      // a search measures it again and again, and so keeps its detector
	detector *Detector
	outcomes *Outcomes
}

func (b *basis[T]) newWave(sheets int, bloch Bloch) *Wave {
	entries := b.orders() * len(b.q)
	w := &Wave{Q: b.q, Reach: b.reach, C: make([]complex128, entries), Bloch: bloch, envelope: b.envelope}
	for range sheets {
		w.D = append(w.D, make([]complex128, entries))
	}
	return w
}

// Entry is the place of the amplitude of an order at Q[i].
func (w *Wave) Entry(order, i int) int { return (order+w.Reach)*len(w.Q) + i }

// Momentum is that of an entry.
func (w *Wave) Momentum(entry int) float64 {
	return w.Q[entry%len(w.Q)] + 2*float64(entry/len(w.Q)-w.Reach) + w.Shift
}

// Along returns an entry of Σ shares[k]·D[k].
func (w *Wave) Along(shares []float64, entry int) (d complex128) {
	for k, share := range shares {
		d += complex(share*real(w.D[k][entry]), share*imag(w.D[k][entry]))
	}
	return d
}

// Populations returns the population of each order, from −Reach.
func (w *Wave) Populations() []float64 {
	populations := make([]float64, 2*w.Reach+1)
	for i, c := range w.C {
		populations[i/len(w.Q)] += square(c)
	}
	return populations
}

// fillsZone reports whether each order's quasimomenta run on into the next one's.
func (w *Wave) fillsZone() bool {
	return len(w.Q) > 1 && float64(len(w.Q))*(w.Q[1]-w.Q[0]) > 2-1e-9
}

// Outermost is the share of the atoms near the ends of the quasimomenta, to which a trap or a mean field can push
// them. It is 0 if those fill the Brillouin zone, and so have no ends.
func (w *Wave) Outermost() (share float64) {
	if w.fillsZone() {
		return 0
	}
	points := len(w.Q)
	for entry, c := range w.C {
		if i := entry % points; min(i, points-1-i) < points/16 {
			share += square(c)
		}
	}
	return share
}

// Quantum returns the entry j, k of the quantum Fisher information matrix, 4·Re(⟨d_j|d_k⟩ − ⟨d_j|c⟩⟨c|d_k⟩).
// No read-out exceeds it.
func (w *Wave) Quantum(j, k int) float64 {
	a, b := w.D[j], w.D[k]
	return 4 * real(cmplxs.Dot(a, b)-cmplxs.Dot(a, w.C)*cmplxs.Dot(w.C, b))
}

// Trimmed is w without the outer orders that hold under a millionth of its atoms and of its information.
func (w *Wave) Trimmed() *Wave {
	negligible := func(amplitudes []complex128, cut int) bool {
		outer := math.Hypot(cmplxs.Norm(amplitudes[:cut], 2), cmplxs.Norm(amplitudes[len(amplitudes)-cut:], 2))
		return outer <= 1e-3*cmplxs.Norm(amplitudes, 2)
	}
	reach, cut := w.Reach, 0
	for next := len(w.Q); reach > 0 && negligible(w.C, next) && negligible(w.D[0], next); next += len(w.Q) {
		reach, cut = reach-1, next
	}
	return w.mapped(w.Q, reach, func(amplitudes []complex128) []complex128 { return amplitudes[cut : len(w.C)-cut] })
}

// mapped returns w on another grid, to which f takes its amplitudes.
func (w *Wave) mapped(q []float64, reach int, f func([]complex128) []complex128) *Wave {
	other := &Wave{Q: q, Reach: reach, Shift: w.Shift, C: f(w.C), Bloch: w.Bloch, Interpolation: w.Interpolation}
	for _, d := range w.D {
		other.D = append(other.D, f(d))
	}
	return other
}

// Combine returns the weighted sum of waves on one grid.
func Combine(weights []float64, waves []*Wave) *Wave {
	first := waves[0]
	sum := first.mapped(first.Q, first.Reach, func(x []complex128) []complex128 { return make([]complex128, len(x)) })
	sum.Shift = 0
	for i, w := range waves {
		sum.Shift += weights[i] * w.Shift
		cmplxs.AddScaled(sum.C, complex(weights[i], 0), w.C)
		for k, d := range w.D {
			cmplxs.AddScaled(sum.D[k], complex(weights[i], 0), d)
		}
	}
	return sum
}

func square(c complex128) float64 { return real(c)*real(c) + imag(c)*imag(c) }

// slope is ∂|c|², given d = ∂c.
func slope(c, d complex128) float64 { return 2 * (real(c)*real(d) + imag(c)*imag(d)) }
