package lattice

import (
	"math"
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// An engine compiles stretches of shaking into a program of kicks and drifts, and runs it on blocks. Amplitudes
// are in the frame that moves with the lattice, less the phase q·∫(θ̇/2 + 2Ωy − a·t) dt that all orders share.
type engine[T kernel.Float] struct {
	basis[T]
	drive drive
	step  float64 // the longest
	lag   float64 // φ − θ at the end of the program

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

func newEngine[T kernel.Float](d drive, g Grid) *engine[T] {
	// A kick reaches only a few orders, so a deeper lattice needs shorter steps.
	return &engine[T]{basis: newBasis[T](d.SigmaP, g), drive: d, step: min(g.Step, g.Step*12/d.Depth)}
}

// prepare returns a sheet for each of the start's directions, and then a spare row.
func (e *engine[T]) prepare(start Start, bloch Bloch) []T {
	const delta = 1e-4 // of the depth, which the start state follows
	state := start.State
	if state == nil {
		state = Band(0)
	}
	directions := start.directions()
	sheets := kernel.Aligned[T](len(directions)*e.size() + kernel.Row[T]())
	for k, along := range directions {
		var deeper, shallower Bloch
		if along[Depth] != 0 {
			deeper, shallower = newBloch(e.drive.Depth+delta, e.reach), newBloch(e.drive.Depth-delta, e.reach)
		}
		for lane := range e.lanes {
			q, envelope := e.q[lane%len(e.q)], complex(e.envelope[lane%len(e.q)], 0)
			for n := -e.reach; n <= e.reach; n++ {
				c := state(bloch, q, n)
				d := complex(along[Acceleration]*e.drive.envelopeSlope()*q, 0) * c
				if start.Partner != nil {
					d = start.Partner(bloch, q, n)
				} else if along[Depth] != 0 {
					d = complex(along[Depth]/(2*delta), 0) * (state(deeper, q, n) - state(shallower, q, n))
				}
				e.set(sheets[k*e.size():], n+e.reach, lane, envelope*c, envelope*d)
			}
		}
	}
	return sheets
}

// clear empties the program. The next one starts with that lag.
func (e *engine[T]) clear(lag float64) {
	e.kicks, e.drifts, e.turns = e.kicks[:0], e.drifts[:0], e.turns[:0]
	e.last, e.lag = kick{}, lag
}

// full reports that the program, or its tables, would soon outgrow the cache.
func (e *engine[T]) full() bool { return len(e.drifts) >= 256 || e.freeOf.full() }

// stepsPerTime is how many of the longest steps a unit of time takes.
// Fast shaking, or a strong drive, detunes the orders as much as high momentum does.
func (e *engine[T]) stepsPerTime(rate float64) float64 {
	return max(1, (math.Abs(rate)+e.drive.detuning)/48) / e.step
}

// add appends a stretch of constant φ̇ to the program.
func (e *engine[T]) add(start, length, rate float64, label int) {
	// A fast actuator settles early in the first step, where no node would see it.
	if settling := 4 / e.drive.Bandwidth; 1.5*settling < min(length, e.step) {
		e.addSteps(start, settling, rate, label)
		start, length = start+settling, length-settling
	}
	e.addSteps(start, length, rate, label)
}

func (e *engine[T]) addSteps(start, length, rate float64, label int) {
	scaled := length * e.stepsPerTime(rate)
	steps := max(1, int(math.Ceil(scaled-1e-6)))
	step := length / float64(steps)
	s := splittingFor[T](max(scaled/float64(steps), e.drive.Bandwidth*step/2))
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
	waits    []wait // those ahead that are taken in strides
}

// moved is θ − θ(0) at the cursor, for the actuator's lag there.
func (c *cursor) moved(lag float64) float64 { return c.protocol.At(c.now) - lag - c.protocol.Phases[0] }

// compile makes the program the protocol from the cursor toward a later time, and moves the cursor on.
// It stops short of that time if the program fills up.
func (e *engine[T]) compile(c *cursor, until float64) {
	const mostSteps = 64 // of one stretch, so that a long or fast row takes no more memory than any other
	e.clear(e.lag)
	if len(c.waits) > 0 {
		until = min(until, c.waits[0].start)
	}
	for c.now < until && (len(e.drifts) == 0 || !e.full()) {
		corner, rate := c.protocol.Times[c.segment+1], c.protocol.rate(c.segment)
		end := min(until, corner, max(c.now+mostSteps/e.stepsPerTime(rate), math.Nextafter(c.now, corner)))
		e.add(c.now, end-c.now, rate, c.segment)
		c.now = end
		if end == corner {
			c.segment++
		}
	}
}

// addKick stores the kick's taps, and after them the two couplings of its derivative by the depth.
func (e *engine[T]) addKick(k kick) {
	e.last = k
	e.kicks = append(e.kicks, e.tapsOf.get(kick{coarse(k.time), coarse(k.correction)}, func() (taps []T) {
		for m := range kernel.KickBand[T]() + 1 {
			tap := k.tap(e.drive.Depth, m)
			taps = append(taps, T(real(tap)), T(imag(tap)))
		}
		return append(taps, T(-k.time/4), T(e.drive.Depth*k.correction/2))
	}))
}

func (e *engine[T]) addDrift(time, rate float64, x exposure, label int) {
	free := e.freeOf.get(coarse(time), func() []T { return e.freeFlight(time) })
	e.drifts = append(e.drifts, drift[T]{free, time, x, label})

	moved := time * rate
	if e.drive.Bandwidth > 0 {
		r := e.drive.response(time)
		lag := r.decay*e.lag + r.gain*rate
		moved -= lag - e.lag
		e.lag = lag
	}
	e.turns = append(e.turns, make([]T, 2*e.orders())...)
	turns := e.turns[len(e.turns)-2*e.orders():]
	unit, turn := cmplx.Rect(1, -moved-2*x.phase), complex(1, 0)
	for up, down := 2*e.reach, 2*e.reach; down >= 0; up, down = up+2, down-2 {
		turns[up], turns[up+1] = T(real(turn)), T(imag(turn))
		turns[down], turns[down+1] = T(real(turn)), -T(imag(turn))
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
func (e *engine[T]) run(dst, src []T, i int, along *direction, s scratch[T]) {
	e.begin(dst, src, along, s)
	e.runStages(dst, i, 0, len(e.drifts), along, s)
}

// begin sets dst to src after the program's first kick.
func (e *engine[T]) begin(dst, src []T, along *direction, s scratch[T]) {
	copy(s.block, src)
	e.kick(dst, s.padded, 0, along)
}

// runStages applies some of the program's drifts to block number i, each with the kick after it.
func (e *engine[T]) runStages(block []T, i, first, end int, along *direction, s scratch[T]) {
	for stage := first; stage < end; stage++ {
		e.drift(s.block, block, i, stage, along)
		e.kick(block, s.padded, stage+1, along)
	}
}

func (e *engine[T]) kick(dst, padded []T, stage int, along *direction) {
	taps := e.kicks[stage]
	if weight := T(along[Depth]); weight != 0 {
		kernel.Couple(padded, weight*taps[len(taps)-2], weight*taps[len(taps)-1])
	}
	kernel.Kick(dst, padded, taps)
}

func (e *engine[T]) drift(dst, src []T, block, stage int, along *direction) {
	d := &e.drifts[stage]
	free, turns := d.free[block*len(dst)/2:], e.turns[stage*2*e.orders():]
	kernel.Drift(dst, src, free, turns, e.lanes[block*kernel.Lanes[T]():], T(along.of(d.exposure)))
}
