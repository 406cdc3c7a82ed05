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

// A Mover advances any states of a box, in the frame that moves with the lattice.
type Mover struct {
	engine    *engine[float64]
	scratches []scratch[float64] // for each worker
	blocks    [][]float64        // likewise
	cursor
}

// NewMover returns a mover at time 0 for H = p² + (φ̇/2 + ṡ)·p − (V/2)·cos 2x, with steps no longer than step.
func NewMover(box Box, depth, step float64, p Protocol, s func(t float64) float64) *Mover {
	e := newEngine[float64](Physics{Depth: depth}, drive{omega: 1, swept: s}, Grid{Reach: box.Reach, Step: step})
	e.q, e.lanes = box.Quasimomenta(), kernel.Aligned[float64](max(box.Sites, kernel.Lanes[float64]()))
	copy(e.lanes, e.q)
	m := &Mover{engine: e, scratches: e.newScratches(), cursor: cursor{protocol: p}}
	for range m.scratches {
		m.blocks = append(m.blocks, kernel.Aligned[float64](e.blockSize()))
	}
	return m
}

// Advance takes the states, in place, from where the last call left off to a later time.
func (m *Mover) Advance(states [][]complex128, until float64) {
	e, p := m.engine, m.protocol
	for until = min(until, p.Duration()); m.now < until; {
		start := m.now
		e.compile(&m.cursor, until)
		shift := (p.At(m.now)-p.At(start))/2 + e.drive.swept(m.now) - e.drive.swept(start)
		parallel.For(e.blocks(), func(worker, block int) { m.run(states, block, shift, worker) })
	}
}

// run applies the engine's program to one block of each state, and the shift in x that the engine leaves out.
// With no tangent, c and d evolve alike, so they carry two states at once.
func (m *Mover) run(states [][]complex128, index int, shift float64, worker int) {
	e, lanes := m.engine, kernel.Lanes[float64]()
	block, first := m.blocks[worker], index*lanes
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
		e.run(block, block, index, tangent{}, m.scratches[worker])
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
