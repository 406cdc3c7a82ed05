package lattice

import "github.com/gyrogym/gyrogym/internal/kernel"

// A Leap is the rest of a protocol as one dense matrix, so that a search can try many states on it.
// Steppers with the same arguments can share one.
type Leap struct {
	matrices []float32 // for each block of a state
	sparsity kernel.Sparsity
	steps    int
}

// Aim sets l to take a state from a tick through a step for each rate, and then through another leap, if not nil.
// It simulates those steps once for each order.
func (s *Stepper) Aim(l *Leap, tick int, rates []float64, then *Leap) (simulated int) {
	b, row := s.basis, kernel.Row[float32]()
	orders, blocks := b.orders(), len(s.members)*len(s.tangents)*b.blocks()
	if l.matrices == nil {
		index := make([][]int, orders)
		for i := range orders * orders {
			index[i%orders] = append(index[i%orders], i)
		}
		l.matrices, l.sparsity = kernel.Aligned[float32](blocks*orders*b.blockSize()), kernel.NewSparsity(index)
	}
	pair := s.NewStates(2)
	for column := range orders {
		state, spare := pair[0], pair[1]
		clear(state.sheets)
		for block := range blocks {
			for lane := range kernel.Lanes[float32]() {
				b.block(state.sheets, block)[column*row+lane] = 1
			}
		}
		state.Tick = tick
		for _, rate := range rates {
			s.Step(spare, state, rate)
			state, spare = spare, state
		}
		if then != nil {
			s.Leap(spare, state, then)
			state = spare
		}
		l.steps = state.Tick - tick
		for block := range blocks {
			copy(b.block(l.matrices, block*orders+column), b.block(state.sheets, block))
		}
	}
	return orders * (len(rates) + 1)
}

// Leap sets dst to src, which is another state at the tick that l was aimed from, after all of l's steps.
func (s *Stepper) Leap(dst, src *State, l *Leap) {
	b := s.basis
	for block := range len(s.members) * len(s.tangents) * b.blocks() {
		kernel.Hop(b.block(dst.sheets, block), b.block(src.sheets, block), l.matrices[block*b.orders()*b.blockSize():], &l.sparsity, 1)
	}
	dst.Tick = src.Tick + l.steps
}
