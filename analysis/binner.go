package analysis

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
)

// bins returns empty counts for the subject's read-out: orders, or pixels fine enough to lose little of its information.
func (s subject) bins() *Counts {
	width := 2.0
	if ph := s.Physics; ph.Resolution > 0 {
		width = min(ph.Resolution/4, 1)
	} else if ph.Readout == lattice.Momentum && ph.SigmaP > 0 {
		width = 0.03125 / s.Protocol.Duration() // paths that are far apart make fine fringes
	}
	width = max(width, 3e-4)
	half := int(float64(2*s.Grid.Reach+1) / width)
	return &Counts{First: -float64(half) * width, Width: width, Atoms: make([]float64, 2*half+1)}
}

// A binner shares the entries of waves on one grid among bins, through a camera's blur if there is one.
type binner struct {
	bins, factor int
	first        []int32 // the first bin that each entry reaches
	ends         []int32 // where its shares end
	shares       []float64
}

const maxShares = 30_000_000

// newBinner serves waves on the grid of w, with all their momenta moved by shift.
func newBinner(w *lattice.Wave, bins *Counts, resolution, shift float64) (*binner, error) {
	b := &binner{bins: len(bins.Atoms), factor: refinement(w, resolution)}
	if bins.Width == 2 && math.Mod(bins.First, 2) == 0 && resolution == 0 {
		b.factor = 1 // no edge of a bin cuts through an order
	}
	w = w.Refine(b.factor)
	// below(x) is the share of an entry that lands less than x above it, and tail is how far it spreads.
	tail := 1e-9
	if len(w.Q) > 1 {
		tail = (w.Q[1] - w.Q[0]) / 2
	}
	below := func(x float64) float64 { return min(max((x+tail)/(2*tail), 0), 1) }
	if resolution > 0 {
		tail, below = 6*resolution, func(x float64) float64 { return math.Erfc(-x/resolution/math.Sqrt2) / 2 }
	}
	if float64(len(w.C))*min(2*tail/bins.Width, float64(b.bins)) > maxShares {
		return nil, input.Errorf("bins of width %.3g are needlessly fine for a camera of resolution %g: join them", bins.Width, resolution)
	}
	for entry := range w.C {
		offset := w.Momentum(entry) + shift - (bins.First - bins.Width/2)
		first, end := max(int(math.Floor((offset-tail)/bins.Width)), 0), min(int(math.Floor((offset+tail)/bins.Width))+1, b.bins)
		before := below(float64(first)*bins.Width - offset)
		for bin := first; bin < end; bin++ {
			after := below(float64(bin+1)*bins.Width - offset)
			b.shares, before = append(b.shares, after-before), after
		}
		b.first, b.ends = append(b.first, int32(min(first, b.bins))), append(b.ends, int32(len(b.shares))) //nolint:gosec // within the limits above
	}
	return b, nil
}

// measure returns the probability of each bin, and its derivative by Ω over Sagnac.
func (b *binner) measure(w *lattice.Wave) (p, dp []float64) {
	w = w.Refine(b.factor)
	p, dp = make([]float64, b.bins), make([]float64, b.bins)
	start := int32(0)
	for entry, c := range w.C {
		shares, d := b.shares[start:b.ends[entry]], w.D[entry]
		floats.AddScaled(p[b.first[entry]:][:len(shares)], real(c)*real(c)+imag(c)*imag(c), shares)
		floats.AddScaled(dp[b.first[entry]:][:len(shares)], 2*(real(c)*real(d)+imag(c)*imag(d)), shares)
		start = b.ends[entry]
	}
	return p, dp
}

// binned runs the subject, and measures it in the bins with all momenta moved by shift.
func (s subject) binned(bins *Counts, shift float64) (p, dp []float64, err error) {
	w, err := s.final()
	if err != nil {
		return nil, nil, err
	}
	b, err := newBinner(w, bins, s.Physics.Resolution, shift)
	if err != nil {
		return nil, nil, err
	}
	p, dp = b.measure(w)
	return p, dp, nil
}
