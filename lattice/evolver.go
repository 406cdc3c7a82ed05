package lattice

import (
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Box is a ring of lattice sites: one, or a multiple of 16. A state in it is a list of amplitudes at evenly
// spaced momenta, order by order as in a [Wave].
type Box struct{ Sites, Reach int }

// Size is the length of a state.
func (b Box) Size() int { return b.Sites * (2*b.Reach + 1) }

// Quasimomenta lists the box's q, which fill the Brillouin zone.
func (b Box) Quasimomenta() []float64 {
	q := make([]float64, b.Sites)
	for i := range q {
		q[i] = 2 * float64(i-b.Sites/2) / float64(b.Sites)
	}
	return q
}

// An Evolver advances any states of a box, in the frame that moves with the lattice.
type Evolver struct {
	engine    *engine[float64]
	scratches []scratch[float64] // for each worker
	blocks    [][]float64        // likewise
	cursor
}

// NewEvolver returns one at time 0 for H = p² + (θ̇/2 + ṡ)·p − (V/2)·cos 2x, with steps no longer than step.
// Of the apparatus it takes the depth and the bandwidth.
func NewEvolver(box Box, a Apparatus, step float64, p Protocol, s func(t float64) float64) *Evolver {
	d := drive{Depth: a.Depth, Bandwidth: a.Bandwidth, Omega: 1, swept: s}
	e := newEngine[float64](d, Grid{Reach: box.Reach, Step: step})
	e.setQuasimomenta(box.Quasimomenta(), nil)
	v := &Evolver{engine: e, scratches: e.newScratches(), protocol: p}
	for range v.scratches {
		v.blocks = append(v.blocks, kernel.Aligned[float64](e.blockSize()))
	}
	return v
}

// Phase is the lattice's θ where the last call to Advance left off.
func (v *Evolver) Phase() float64 { return v.protocol.At(v.now) - v.engine.lag }

// Advance takes the states, in place, from where the last call left off to a later time.
func (v *Evolver) Advance(states [][]complex128, until float64) {
	e := v.engine
	origin := func() float64 { return v.Phase()/2 + e.drive.swept(v.now) }
	for until = min(until, v.protocol.Duration()); v.now < until; {
		before := origin()
		e.compile(&v.cursor, until)
		shift := origin() - before
		parallel.For(e.blocks(), func(worker, block int) { v.run(states, block, shift, worker) })
	}
}

// run applies the engine's program to one block of each state, and the shift in x that the engine leaves out.
// Along no direction, c and d evolve alike, so they carry two states at once.
func (v *Evolver) run(states [][]complex128, index int, shift float64, worker int) {
	e, lanes := v.engine, kernel.Lanes[float64]()
	block, first := v.blocks[worker], index*lanes
	turns := make([]complex128, min(lanes, len(e.q)))
	for lane := range turns {
		turns[lane] = cmplx.Rect(1, -shift*e.q[first+lane])
	}
	for i := 0; i < len(states); i += 2 {
		pair := states[i:min(i+2, len(states))]
		for slot, state := range pair {
			for order := range e.orders() {
				row := block[order*kernel.Row[float64]()+2*slot*lanes:]
				for lane, turn := range turns {
					z := turn * state[order*len(e.q)+first+lane]
					row[lane], row[lanes+lane] = real(z), imag(z)
				}
			}
		}
		e.run(block, block, index, &direction{}, v.scratches[worker])
		for slot, state := range pair {
			for order := range e.orders() {
				row := block[order*kernel.Row[float64]()+2*slot*lanes:]
				for lane := range turns {
					state[order*len(e.q)+first+lane] = complex(row[lane], row[lanes+lane])
				}
			}
		}
	}
}
