package lattice

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// A Grid says how finely a state is sampled.
type Grid struct {
	Points int     // quasimomenta, rounded up to a multiple of 16; a plane wave has only q = 0
	Span   float64 // they cover ± this many σ_p
	Shift  float64 // and are moved by this share of their spacing
	Reach  int     // the orders are −Reach … Reach; what goes further is absorbed
	Step   float64 // the longest step of the integrator
	// Interpolation is the factor by which ideally resolved momentum is interpolated before it is measured, since
	// (∂P)²/P has spikes where P nearly vanishes. A camera interpolates as far as it needs. With 0 neither does.
	Interpolation int
}

// A TimeGrid is the steps of a search: each holds one rate φ̇.
type TimeGrid struct {
	Steps    int
	Step     float64 // the length of one
	Rate     float64 // the largest |φ̇|
	Discrete bool    // φ̇ is −Rate, 0 or Rate
}

// Duration is the time that the steps take.
func (t TimeGrid) Duration() float64 { return float64(t.Steps) * t.Step }

// SearchGrid returns a fast grid that is fine enough to search on.
func SearchGrid(a Apparatus, r Readout, times TimeGrid) Grid {
	const span, spreadPerTime = 3.5, 36
	fall := math.Floor(math.Abs(a.Acceleration) * times.Duration() / 4) // in orders, for atoms that the lattice holds
	reach := int(math.Ceil(2.8 + times.Rate/8 + math.Sqrt(a.Depth) + fall))
	if !times.Discrete {
		reach += 2 // fast shaking climbs higher
	}
	spread := spreadPerTime * times.Duration()
	if r.Resolution > 0 {
		spread += 4 / r.Resolution
	}
	if !r.Resolved() {
		spread *= 1.25 // here paths that alias look as if they met
	}
	return Grid{Points: PointsFor(a.SigmaP, span, spread), Span: span, Reach: reach, Step: 0.0625}
}

// Spacing is that of a packet's quasimomenta.
func (g Grid) Spacing(sigma float64) float64 {
	q, _ := g.quasimomenta(sigma)
	return q[1] - q[0]
}

// quasimomenta returns the grid's q, and the packet's amplitude at each.
func (g Grid) quasimomenta(sigma float64) (q, envelope []float64) {
	if sigma == 0 {
		return []float64{0}, []float64{1}
	}
	lanes := kernel.Lanes[float32]()
	points := (max(g.Points, 1) + lanes - 1) / lanes * lanes
	spacing := 2 * min(g.Span, 1/sigma) / float64(points) // in σ_p, within the Brillouin zone
	q, envelope = make([]float64, points), make([]float64, points)
	for i := range q {
		x := (float64(i) - float64(points-1)/2 + g.Shift) * spacing
		q[i], envelope[i] = x*sigma, math.Exp(-x*x/4)
	}
	floats.Scale(1/floats.Norm(envelope, 2), envelope)
	return q, envelope
}

// PointsFor is the count of quasimomenta over ±span·σ_p that tells paths up to spread apart from paths that meet.
func PointsFor(sigma, span, spread float64) int {
	return int(math.Ceil(min(span*sigma, 1) * spread / math.Pi))
}
