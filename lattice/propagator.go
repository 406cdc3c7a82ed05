package lattice

import (
	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A stepPropagator is a whole step at one rate, with no drive, as two banded matrices for each q: the propagator U,
// and its derivative A by the depth or by an exposure. It spreads the exposure evenly over the step, which errs by
// about 1e-3 while the lattice shakes.
type stepPropagator[T kernel.Float] struct {
	matrices []T
	size     int // of one block's
	sparsity kernel.Sparsity
}

type stepKey struct {
	depth, sigma, step, rate float64
	byDepth                  bool
	grid                     Grid
	negligible               float64 // entries below this are left out
}

// apply sets block number i of dst to that of src after the step, in which d gains weight·A·c.
func (p *stepPropagator[T]) apply(dst, src []T, i int, weight float64) {
	kernel.Propagate(dst, src, p.matrices[i*p.size:], &p.sparsity, T(weight))
}

// columns returns a sheet for each order that the atoms may start in.
func (key stepKey) columns() (*basis[float64], [][]float64) {
	even := drive{
		Depth: key.depth, SigmaP: key.sigma,
		swept: func(t float64) float64 { return t / key.step },
	}
	along := direction{Rotation: 1}
	if key.byDepth {
		along = direction{Depth: 1}
	}
	exact := newEngine[float64](even, key.grid)
	exact.add(0, key.step, key.rate, 0)
	columns, scratches := make([][]float64, exact.orders()), exact.newScratches()
	parallel.For(len(columns), func(worker, column int) {
		columns[column] = kernel.Aligned[float64](exact.size())
		for lane := range exact.lanes {
			exact.set(columns[column], column, lane, 1, 0)
		}
		for i := range exact.blocks() {
			block := exact.block(columns[column], i)
			exact.run(block, block, i, &along, scratches[worker])
		}
	})
	return &exact.basis, columns
}

func newStepPropagator[T kernel.Float](key stepKey) *stepPropagator[T] {
	exact, columns := key.columns()

	// H is real, so both matrices are symmetric, and an entry serves its mirror image too.
	type place struct{ row, column int }
	var kept []place
	index := make([][]int, len(columns))
	for row := range index {
		index[row] = make([]int, len(columns))
		for column := range row + 1 {
			entry := -1
			for lane := range exact.q {
				if u, _ := exact.get(columns[column], row, lane); square(u) > key.negligible*key.negligible {
					entry, kept = len(kept), append(kept, place{row, column})
					break
				}
			}
			index[row][column], index[column][row] = entry, entry
		}
	}

	layout := newBasis[T](key.sigma, key.grid)
	p := &stepPropagator[T]{size: len(kept) * kernel.Row[T](), sparsity: kernel.NewSparsity(index)}
	p.matrices = kernel.Aligned[T](layout.blocks() * p.size)
	parallel.For(layout.blocks(), func(_, block int) {
		for entry, at := range kept {
			for within := range kernel.Lanes[T]() {
				u, a := exact.get(columns[at.column], at.row, (block*kernel.Lanes[T]()+within)%len(exact.q))
				layout.set(p.matrices[block*p.size:], entry, within, u, a)
			}
		}
	})
	return p
}

// A Propagator is many steps as one dense matrix, so that a search can try many states on them. It takes the
// actuator to start with no lag. Steppers with the same arguments can share one.
type Propagator struct {
	matrices []float32 // for each block of a state
	sparsity kernel.Sparsity
	steps    int
}

// Compose sets p to take a state from a tick through a step for each rate, and then through another propagator, if
// that is not nil. It simulates those steps once for each order.
func (s *Stepper) Compose(p *Propagator, tick int, rates []float64, then *Propagator) (simulated int) {
	b, orders := s.basis, s.basis.orders()
	if p.matrices == nil {
		index := make([][]int, orders)
		for i := range orders * orders {
			index[i%orders] = append(index[i%orders], i)
		}
		p.matrices = kernel.Aligned[float32](s.blocks() * orders * b.blockSize())
		p.sparsity = kernel.NewSparsity(index)
	}
	pair := s.NewStates(2)
	for column := range orders {
		state, spare := pair[0], pair[1]
		clear(state.sheets)
		for block := range s.blocks() {
			for lane := range kernel.Lanes[float32]() {
				b.block(state.sheets, block)[column*kernel.Row[float32]()+lane] = 1
			}
		}
		state.Tick, state.lag = tick, 0
		for _, rate := range rates {
			s.Step(spare, state, rate)
			state, spare = spare, state
		}
		if then != nil {
			s.Propagate(spare, state, then)
			state = spare
		}
		p.steps = state.Tick - tick
		for block := range s.blocks() {
			copy(b.block(p.matrices, block*orders+column), b.block(state.sheets, block))
		}
	}
	return orders * (len(rates) + 1)
}

// Propagate sets dst to src, which is another state at the tick that p was composed from, after all of p's steps.
func (s *Stepper) Propagate(dst, src *State, p *Propagator) {
	b := s.basis
	for block := range s.blocks() {
		matrix := p.matrices[block*b.orders()*b.blockSize():]
		kernel.Propagate(b.block(dst.sheets, block), b.block(src.sheets, block), matrix, &p.sparsity, 1)
	}
	dst.Tick = src.Tick + p.steps
}
