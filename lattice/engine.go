package lattice

import (
	"math"
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// An engine compiles stretches of shaking into a program of kicks and drifts, and runs it on blocks. Amplitudes
// are in the frame that moves with the lattice, less the phase q·∫(φ̇/2 + 2Ωy) dt that all orders share.
type engine[T kernel.Float] struct {
	basis[T]
	drive drive
	depth float64
	step  float64 // the longest

	kicks  [][]T // one before each drift, and one after the last
	drifts []drift[T]
	turns  []T
	last   kick // what the last of kicks amounts to

	tapsOf memo[kick, []T]
	freeOf memo[float64, []T]
}

type drift[T kernel.Float] struct {
	free     []T // exp(−i·p²·time), for every block
	time     float64
	exposure exposure
	stretch  int // the label that add was given
}

func newEngine[T kernel.Float](ph Physics, d drive, g Grid) *engine[T] {
	// A kick reaches only a few orders, so a deeper lattice needs shorter steps.
	return &engine[T]{basis: newBasis[T](ph.SigmaP, g), drive: d, depth: ph.Depth, step: min(g.Step, g.Step*12/ph.Depth)}
}

// start sets each tangent's sheet to the lattice's ground state.
func (e *engine[T]) start(sheets []T, tangents []tangent) {
	_, states := Bands(e.depth, 0, e.reach)
	ground := states[0]
	for order, amplitude := range ground {
		ground[order] = math.Abs(amplitude)
	}
	for i, t := range tangents {
		e.fill(sheets[i*e.size():], ground, t.tilt*e.drive.tiltSlope())
	}
}

// clear empties the program.
func (e *engine[T]) clear() {
	e.kicks, e.drifts, e.turns, e.last = e.kicks[:0], e.drifts[:0], e.turns[:0], kick{}
}

// full reports that the program, or its tables, would soon outgrow the cache.
func (e *engine[T]) full() bool { return len(e.drifts) >= 256 || e.freeOf.full() }

// add appends a stretch of constant φ̇ to the program.
func (e *engine[T]) add(start, length, rate float64, label int) {
	// Fast shaking detunes the orders as much as high momentum does.
	scaled := length / e.step * max(1, math.Abs(rate)/48)
	steps := max(1, int(math.Ceil(scaled-1e-6)))
	step, s := length/float64(steps), splittingFor[T](scaled/float64(steps))
	before := e.drive.at(start)
	for i := range steps {
		if len(e.kicks) > 0 {
			e.kicks = e.kicks[:len(e.kicks)-1]
		}
		first := s.kick(0, step)
		e.addKick(kick{e.last.time + first.time, e.last.correction + first.correction})
		for node := 1; node < len(s.nodes); node++ {
			after := e.drive.at(start + (float64(i)+s.nodes[node])*step)
			e.addDrift((s.nodes[node]-s.nodes[node-1])*step, rate, after.since(before), label)
			e.addKick(s.kick(node, step))
			before = after
		}
	}
}

// A cursor is a place in a protocol.
type cursor struct {
	protocol Protocol
	now      float64
	segment  int
}

// compile makes the program the protocol from the cursor toward a later time, and moves the cursor on.
// It stops short of that time if the program fills up.
func (e *engine[T]) compile(c *cursor, until float64) {
	for e.clear(); c.now < until && (len(e.drifts) == 0 || !e.full()); {
		corner := c.protocol.Times[c.segment+1]
		end := min(until, corner)
		e.add(c.now, end-c.now, c.protocol.rate(c.segment), c.segment)
		if c.now = end; end == corner {
			c.segment++
		}
	}
}

// splittingFor picks the cheapest splitting that keeps the accuracy, for a share of the longest step.
func splittingFor[T kernel.Float](share float64) *splitting {
	switch {
	case share < 0.03:
		return &splittings[1]
	case share < 0.25:
		return &splittings[2]
	case share < 0.6 || kernel.Lanes[T]() == kernel.Lanes[float32]():
		return &splittings[3]
	}
	return &splittings[4]
}

func (e *engine[T]) addKick(k kick) {
	e.last = k
	e.kicks = append(e.kicks, e.tapsOf.get(kick{coarse(k.time), coarse(k.correction)}, func() (taps []T) {
		for m := range kernel.KickBand[T]() + 1 {
			tap := k.tap(e.depth, m)
			taps = append(taps, T(real(tap)), T(imag(tap)))
		}
		return taps
	}))
}

func (e *engine[T]) addDrift(time, rate float64, x exposure, label int) {
	free := e.freeOf.get(coarse(time), func() []T { return e.freeFlight(time) })
	e.drifts = append(e.drifts, drift[T]{free, time, x, label})

	e.turns = append(e.turns, make([]T, 2*e.orders())...)
	turns := e.turns[len(e.turns)-2*e.orders():]
	unit, turn := cmplx.Rect(1, -time*rate-2*x.phase), complex(1, 0)
	for up, down := 2*e.reach, 2*e.reach; down >= 0; up, down = up+2, down-2 {
		turns[up], turns[up+1], turns[down], turns[down+1] = T(real(turn)), T(imag(turn)), T(real(turn)), -T(imag(turn))
		turn *= unit
	}
}

func (e *engine[T]) freeFlight(time float64) []T {
	free, lanes := kernel.Aligned[T](e.size()/2), kernel.Lanes[T]()
	bend := cmplx.Rect(1, -8*time)
	for lane := range e.lanes {
		p := e.q[lane%len(e.q)] - 2*float64(e.reach)
		z, ratio := cmplx.Rect(1, -time*p*p), cmplx.Rect(1, -4*time*(p+1))
		for i := lane/lanes*e.blockSize()/2 + lane%lanes; i < (lane/lanes+1)*e.blockSize()/2; i += 2 * lanes {
			free[i], free[i+lanes] = T(real(z)), T(imag(z))
			z, ratio = z*ratio, ratio*bend
		}
	}
	return free
}

// A scratch is a block between rows of zeros, as a kick needs it.
type scratch[T kernel.Float] struct{ padded, block []T }

func (e *engine[T]) newScratch() scratch[T] {
	pad := kernel.KickBand[T]() * kernel.Row[T]()
	padded := kernel.Aligned[T](e.blockSize() + 2*pad)
	return scratch[T]{padded, padded[pad:][:e.blockSize()]}
}

// run applies the program to block number i, which is src before and dst after.
func (e *engine[T]) run(dst, src []T, i int, t tangent, s scratch[T]) {
	copy(s.block, src)
	kernel.Kick(dst, s.padded, e.kicks[0])
	for stage := range e.drifts {
		e.drift(s.block, dst, i, stage, t)
		kernel.Kick(dst, s.padded, e.kicks[stage+1])
	}
}

func (e *engine[T]) drift(dst, src []T, block, stage int, t tangent) {
	d := &e.drifts[stage]
	kernel.Drift(dst, src, d.free[block*len(dst)/2:], e.turns[stage*2*e.orders():], e.lanes[block*kernel.Lanes[T]():], T(t.of(d.exposure)))
}

// coarse drops the last bits of x, so that steps that differ only by rounding share their tables.
func coarse(x float64) float64 {
	const dropped = 1 << 24
	return math.Float64frombits((math.Float64bits(x) + dropped/2) &^ (dropped - 1))
}

// A memo keeps a few values. Equal steps need a handful; uneven ones would fill any cache, so it starts over.
type memo[K comparable, V any] struct {
	keys   []K
	values []V
}

func (m *memo[K, V]) full() bool { return len(m.keys) >= 32 }

func (m *memo[K, V]) get(key K, build func() V) V {
	for i, k := range m.keys {
		if k == key {
			return m.values[i]
		}
	}
	if m.full() {
		m.keys, m.values = nil, nil
	}
	m.keys, m.values = append(m.keys, key), append(m.values, build())
	return m.values[len(m.keys)-1]
}
