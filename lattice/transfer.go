package lattice

import "math/cmplx"

// A Move asks that a state become another. Both are amplitudes on the orders −reach … reach.
type Move struct{ From, To []complex128 }

// A Transfer gives the fidelity of one or two moves as a function of a clock's rates, and its gradient:
// the packet's mean of |Σ ⟨to|U|from⟩|² over the square of the count of moves. Each q may have its own phase.
type Transfer struct {
	crew     crew
	moves    [][]Move // for each q
	overlaps []complex128
}

// NewTransfer takes checked physics, of which it uses the depth and σ_p, and the moves at each q.
func NewTransfer(ph Physics, clock Clock, grid Grid, moves func(q float64) []Move) *Transfer {
	// Without rotation, d evolves just as c does, and can carry the second move.
	s := newSweep(newEngine[float32](ph, drive{swept: func(float64) float64 { return 0 }}, grid), []tangent{{}}, clock.Steps)
	t := &Transfer{crew: newCrew([]*sweep{s}, clock.Step), overlaps: make([]complex128, len(s.q))}
	for i, q := range s.q {
		t.moves = append(t.moves, moves(q))
		for order := range s.orders() {
			var from [2]complex128
			for k, move := range t.moves[i] {
				from[k] = move.From[order] * complex(s.amplitudes[i]/float64(len(t.moves[i])), 0)
			}
			s.set(s.first, order, i, from[0], from[1])
		}
	}
	return t
}

// Value returns the fidelity.
func (t *Transfer) Value(rates []float64) (fidelity float64) {
	t.crew.forward(rates)
	s := t.crew.sweeps[0]
	for i, moves := range t.moves {
		t.overlaps[i] = 0
		for order := range s.orders() {
			var got [2]complex128
			got[0], got[1] = s.get(s.sheets, order, i)
			for k, move := range moves {
				t.overlaps[i] += cmplx.Conj(move.To[order]) * got[k]
			}
		}
		fidelity += square(t.overlaps[i])
	}
	return fidelity
}

// Gradient sets dst to the gradient at the rates of the last call, which must have been to Value.
func (t *Transfer) Gradient(dst []float64) {
	s := t.crew.sweeps[0]
	clear(s.costate)
	for i, moves := range t.moves {
		for order := range s.orders() {
			var by [2]complex128
			for k, move := range moves {
				by[k] = t.overlaps[i] * move.To[order]
			}
			c, d := s.get(s.sheets, order, i)
			s.turn(order, i, c, d, by[0], by[1])
		}
	}
	t.crew.backward(dst, []float64{1})
}
