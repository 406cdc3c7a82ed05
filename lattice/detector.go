package lattice

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/metrology"
)

// Outcomes is the distribution of one atom's measurement.
type Outcomes struct {
	Momentum []float64 // at the centre of each outcome, increasing
	Width    float64   // of an outcome, in momentum; 0 if outcomes are orders
	P        []float64
	DP       []float64 // ∂P/∂Ω, over Sagnac
	DTilt    []float64 // ∂P/∂a, over Sagnac; nil unless the physics rejects tilt
}

// Fisher returns the classical information on Ω: I_ΩΩ, or I_ΩΩ − I_Ωa²/I_aa if there is a DTilt.
func (o *Outcomes) Fisher() float64 {
	information := metrology.Fisher(o.P, o.DP)
	mimic, cross := o.mimic()
	return max(0, information-mimic*cross)
}

// mimic returns the acceleration that looks most like a unit of Ω, I_Ωa/I_aa, and I_Ωa.
func (o *Outcomes) mimic() (acceleration, cross float64) {
	if o.DTilt == nil {
		return 0, 0
	}
	for i, p := range o.P {
		if p > 0 {
			cross += o.DP[i] * o.DTilt[i] / p
		}
	}
	if cross == 0 {
		return 0, 0
	}
	return cross / metrology.Fisher(o.P, o.DTilt), cross
}

// A detector shares each entry of a wave among its outcomes. Each order is treated alike, stride outcomes further on.
type detector struct {
	first  []int       // for each q, the first outcome that it reaches
	shares [][]float64 // and its share in that one and the next
	stride int
	out    Outcomes
}

// Measure returns the distribution of outcomes under the read-out of ph, on the wave's own grid.
func (w *Wave) Measure(ph Physics) *Outcomes { return newDetector(ph, w).measure(w) }

func newDetector(ph Physics, w *Wave) *detector {
	d := &detector{first: make([]int, len(w.Q)), shares: make([][]float64, len(w.Q)), stride: 1}
	var lowest, width float64 // the first outcome of order 0, and the spacing
	switch whole := []float64{1}; {
	case ph.Resolution > 0:
		lowest, width = d.blur(w.Q, ph.Resolution)
	case ph.Readout == Momentum && len(w.Q) > 1:
		lowest, width, d.stride = w.Q[0], w.Q[1]-w.Q[0], len(w.Q)
		for i := range w.Q {
			d.first[i], d.shares[i] = i, whole
		}
	default:
		for i := range w.Q {
			d.shares[i] = whole
		}
	}
	last := len(w.Q) - 1
	count := 2*w.Reach*d.stride + max(d.stride, d.first[last]+len(d.shares[last]))
	d.out = Outcomes{Momentum: make([]float64, count), Width: width, P: make([]float64, count), DP: make([]float64, count)}
	if w.Tilt != nil {
		d.out.DTilt = make([]float64, count)
	}
	for i := range d.out.Momentum {
		d.out.Momentum[i] = 2*float64(i/d.stride-w.Reach) + lowest + float64(i%d.stride)*width
	}
	return d
}

// blur sets up a camera's pixels. They divide the spacing of the orders, whose images may overlap.
func (d *detector) blur(q []float64, resolution float64) (lowest, width float64) {
	const pixelsPerSigma, tails = 3, 6
	perOrder := math.Ceil(2 * pixelsPerSigma / resolution)
	width = 2 / perOrder
	half := int(math.Ceil(tails * resolution / width))
	origin := math.Round(q[0] / width)
	for i, centre := range q {
		nearest := math.Round(centre / width)
		d.first[i], d.shares[i] = int(nearest-origin), make([]float64, 2*half+1)
		for j := range d.shares[i] {
			x := ((nearest+float64(j-half))*width - centre) / resolution
			d.shares[i][j] = math.Exp(-x * x / 2)
		}
		floats.Scale(1/floats.Sum(d.shares[i]), d.shares[i])
	}
	d.stride = min(int(perOrder), d.first[len(q)-1]+2*half+1)
	return (origin - float64(half)) * width, width
}

// measure returns outcomes that are valid until its next call.
func (d *detector) measure(w *Wave) *Outcomes {
	clear(d.out.P)
	clear(d.out.DP)
	clear(d.out.DTilt)
	for order := range 2*w.Reach + 1 {
		for i, shares := range d.shares {
			entry, first := order*len(w.Q)+i, order*d.stride+d.first[i]
			c := w.C[entry]
			deposit(d.out.P[first:], square(c), shares)
			deposit(d.out.DP[first:], slope(c, w.D[entry]), shares)
			if w.Tilt != nil {
				deposit(d.out.DTilt[first:], slope(c, w.Tilt[entry]), shares)
			}
		}
	}
	return &d.out
}

func deposit(outcomes []float64, amount float64, shares []float64) {
	if len(shares) == 1 {
		outcomes[0] += amount
		return
	}
	floats.AddScaled(outcomes[:len(shares)], amount, shares)
}

// gather is the transpose of measuring: what an entry of a wave collects from values on the outcomes.
func (d *detector) gather(values []float64, order, i int) float64 {
	return floats.Dot(values[order*d.stride+d.first[i]:][:len(d.shares[i])], d.shares[i])
}
