package lattice

import (
	"cmp"
	"math"
	"math/bits"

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
	Single bool    // a [Simulation] may work in float32, and not in float64
	// Stride, if not 0, is a longer step that a [Simulation] may take while the lattice stands still. Whether it does
	// depends on the apparatus, so leave it 0 where a result must be smooth in that.
	Stride float64
	// Interval is the longest time between the kicks of a trap and a mean field; 0 takes the usual one.
	Interval float64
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

// EvenSteps returns how many steps of about the usual length fill a duration. Where the duration is no whole number of
// them, it shortens them by up to 0.2% to make a multiple of four, so that a protocol's quarters can mirror each other.
func EvenSteps(duration, usual float64) int {
	exact := duration / usual
	nearest := math.Round(exact)
	if even := 4 * math.Ceil(nearest/4); math.Abs(exact-nearest) > 1e-3 && even < 1.002*exact {
		return max(1, int(even))
	}
	return max(1, int(nearest))
}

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
	g := Grid{Points: PointsFor(a.SigmaP, span, spread), Span: span, Reach: reach, Step: 0.0625}
	if a.Trap != 0 {
		// It squeezes the packet, and pulls on paths that have strayed from its middle.
		turn := a.Trap * times.Duration()
		squeeze := a.Trap * math.Sin(min(turn, math.Pi/2)) / (4 * a.SigmaP * a.SigmaP)
		g.Points = powerOfTwo(PointsFor(a.SigmaP, span*math.Hypot(1, squeeze)+3*turn*turn/a.SigmaP, spread))
		g.Span, g.Interval = min(1, math.Pi*float64(g.Points)/spread)/a.SigmaP, searchInterval(a)
	}
	return g
}

// searchInterval is the time between a search's kicks of the trap.
func searchInterval(a Apparatus) float64 { return max(1.0/8, min(1, 0.01/a.Trap)) }

// searched returns a case and a grid as a search takes them: without the mean field, and with points that suit a trap.
func searched(a Apparatus, g Grid) (Apparatus, Grid) {
	a.MeanField = 0
	if a.Trap != 0 {
		g.Points = powerOfTwo(g.Points)
	}
	return a, g
}

// For returns g as a [Simulation] takes it. Under a trap or a mean field, its points are a power of 2, and its
// interval keeps time with the protocol's rows, so that no kick cuts an even step in two.
func (g Grid) For(a Apparatus, p Protocol) Grid {
	if !a.Coupled() {
		return g
	}
	usual := 1.0 / 8
	if a.MeanField != 0 {
		// Four-wave mixing between orders k and l apart is detuned by 8·k·l, and kicks at that frequency would make
		// it resonant. This is past 8·5·5, which the usual paths reach.
		usual = 1.0 / 48
	}
	g.Points, g.Interval = powerOfTwo(g.Points), cmp.Or(g.Interval, usual)
	if row := p.Times[1]; row > g.Interval {
		g.Interval = row / math.Ceil(row/g.Interval-rounding)
	} else {
		g.Interval = row * math.Floor(g.Interval/row+rounding)
	}
	return g
}

// rounding is how far a ratio of times may be from a whole number, and count as one.
const rounding = 1e-6

func powerOfTwo(least int) int { return 1 << bits.Len(uint(max(least, 1)-1)) } //nolint:gosec // it is positive

// Widen doubles the span, with the quasimomenta at least as close together as they were.
func (g *Grid) Widen() { g.Points, g.Span = 2*g.Points, 2*g.Span }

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
