package beam

import (
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// A tail gives the propagator from any tick of a window to the protocol's end. They are built from the end backwards,
// but needed forwards and too large to keep all, so it keeps one every stride ticks.
type tail struct {
	propagator lattice.Propagator
	to         int
	marks      [longestWindow/stride + 1]lattice.Propagator // number i starts at the tick to − i·stride
}

const stride = 8

func (t *tail) prepare(s *task.Stepper, rates []float64, from, to int) (simulated int) {
	t.to, simulated = to, s.Compose(&t.marks[0], to, rates[to:], nil)
	for i, tick := 1, to-stride; tick > from; i, tick = i+1, tick-stride {
		simulated += s.Compose(&t.marks[i], tick, rates[tick:tick+stride], &t.marks[i-1])
	}
	return simulated
}

func (t *tail) compose(s *task.Stepper, rates []float64, tick int) (simulated int) {
	mark := (t.to - tick) / stride
	return s.Compose(&t.propagator, tick, rates[tick:t.to-mark*stride], &t.marks[mark])
}
