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
	Cases  int     // an odd count of points across each range of Ω and depth, for steering
}

// A Clock is the steps of a search: each holds one rate φ̇.
type Clock struct {
	Steps    int
	Step     float64 // the length of one
	Rate     float64 // the largest |φ̇|
	Discrete bool    // φ̇ is −Rate, 0 or Rate
}

// Duration is the time that the steps take.
func (c Clock) Duration() float64 { return float64(c.Steps) * c.Step }

// SteeringGrid returns a fast grid that is fine enough to steer by.
func SteeringGrid(ph Physics, clock Clock) Grid {
	const span, spreadPerTime = 3.5, 36
	g := Grid{Span: span, Step: 0.0625, Reach: int(math.Ceil(2.8 + clock.Rate/8 + math.Sqrt(ph.Depth)))}
	if !clock.Discrete {
		g.Reach += 2 // fast shaking climbs higher
	}
	g.Cases = ph.omegaCases(clock.Duration())
	if ph.Over == Worst && ph.SigmaP == 0 {
		g.Cases *= 3 // a plane wave's orders can go quite dark, which makes narrow dips
	}
	g.Cases = max(9, min(129, g.Cases|1))
	spread := spreadPerTime * clock.Duration()
	if ph.Resolution > 0 {
		spread += 4 / ph.Resolution
	}
	if ph.Resolution > 0 || ph.Readout == Orders {
		spread *= 1.25 // here paths that alias look as if they met
	}
	g.Points = pointsFor(ph.SigmaP, span, spread)
	return g
}

// omegaCases samples the range of Ω so that paths with the momenta ±8 gain half a radian from one case to the next.
func (ph Physics) omegaCases(duration float64) int {
	return int(2 * ph.OmegaRange * 16 * ph.Belt(duration).Swept(duration) / 0.5)
}

// quasimomenta returns the grid's q, and the packet's amplitude at each.
func (g Grid) quasimomenta(sigma float64) (q, amplitudes []float64) {
	if sigma == 0 {
		return []float64{0}, []float64{1}
	}
	lanes := kernel.Lanes[float32]()
	points := (max(g.Points, 1) + lanes - 1) / lanes * lanes
	spacing := 2 * min(g.Span, 1/sigma) / float64(points) // in σ_p, within the Brillouin zone
	q, amplitudes = make([]float64, points), make([]float64, points)
	for i := range q {
		x := (float64(i) - float64(points-1)/2 + g.Shift) * spacing
		q[i], amplitudes[i] = x*sigma, math.Exp(-x*x/4)
	}
	floats.Scale(1/floats.Norm(amplitudes, 2), amplitudes)
	return q, amplitudes
}

// pointsFor is the count of quasimomenta over ±span·σ_p that tells paths up to spread apart from paths that meet.
func pointsFor(sigma, span, spread float64) int {
	return int(math.Ceil(min(span*sigma, 1) * spread / math.Pi))
}

// A basis lays a grid out in the blocks of package kernel. A plane wave fills its one block with copies of q = 0.
type basis[T kernel.Float] struct {
	q, amplitudes []float64
	lanes         []T // the q of each lane
	reach         int
}

func newBasis[T kernel.Float](sigma float64, g Grid) basis[T] {
	b := basis[T]{reach: g.Reach}
	b.q, b.amplitudes = g.quasimomenta(sigma)
	b.lanes = kernel.Aligned[T](max(len(b.q), kernel.Lanes[T]()))
	for i, q := range b.q {
		b.lanes[i] = T(q)
	}
	return b
}

func (b *basis[T]) orders() int    { return 2*b.reach + 1 }
func (b *basis[T]) blocks() int    { return len(b.lanes) / kernel.Lanes[T]() }
func (b *basis[T]) copies() int    { return len(b.lanes) / len(b.q) }
func (b *basis[T]) blockSize() int { return b.orders() * kernel.Row[T]() }

// size is the length of a sheet: the pair (c, d) on the whole grid.
func (b *basis[T]) size() int { return b.blocks() * b.blockSize() }

func (b *basis[T]) block(sheet []T, i int) []T { return sheet[i*b.blockSize():][:b.blockSize()] }

// index is the place of Re c in a sheet, for an order counted from the lowest.
func (b *basis[T]) index(order, lane int) int {
	lanes := kernel.Lanes[T]()
	return lane/lanes*b.blockSize() + order*kernel.Row[T]() + lane%lanes
}

func (b *basis[T]) get(sheet []T, order, lane int) (c, d complex128) {
	x, lanes := sheet[b.index(order, lane):], kernel.Lanes[T]()
	return complex(float64(x[0]), float64(x[lanes])), complex(float64(x[2*lanes]), float64(x[3*lanes]))
}

func (b *basis[T]) set(sheet []T, order, lane int, c, d complex128) {
	x, lanes := sheet[b.index(order, lane):], kernel.Lanes[T]()
	x[0], x[lanes], x[2*lanes], x[3*lanes] = T(real(c)), T(imag(c)), T(real(d)), T(imag(d))
}

// fill sets a sheet to a packet of the given amplitudes per order, with d = slope·q·c.
func (b *basis[T]) fill(sheet []T, orders []float64, slope float64) {
	for order, amplitude := range orders {
		for lane := range b.lanes {
			i := lane % len(b.q)
			c := amplitude * b.amplitudes[i]
			b.set(sheet, order, lane, complex(c, 0), complex(slope*b.q[i]*c, 0))
		}
	}
}
