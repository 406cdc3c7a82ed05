package lattice

import (
	"math"
	"sort"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A wait is a stretch in which the lattice stands still. There one step propagator serves again and again, and a
// stride with it costs less than one of the engine's steps.
type wait struct {
	start   float64
	strides int
}

// waits finds those of a protocol up to some time. It finds none unless they are most of that time, and repay making
// the propagator.
func (e *engine[T]) waits(p Protocol, stride, until float64) (found []wait) {
	const weak = 0.1 // a drive that can act between the strides
	if stride == 0 || e.drive.detuning > weak {
		return nil
	}
	var settling float64
	if e.drive.Bandwidth > 0 {
		settling = 16 / e.drive.Bandwidth // the actuator's lag has then fallen by 1e-7
	}
	total, still := 0, 0
	for row := range p.Times {
		if row+1 < len(p.Times) && p.Phases[row+1] == p.Phases[still] {
			continue
		}
		start := p.Times[still] + settling
		if strides := int((min(p.Times[row], until)-start)/stride + rounding); strides >= 4 {
			found = append(found, wait{start, strides})
			total += strides
		}
		still = row + 1
	}
	if total < e.orders() || float64(total)*stride < until/2 {
		return nil
	}
	return found
}

// stride takes the sheets through the wait that the cursor has reached. The drive acts in drifts of no time, each
// with the exposure of half a stride on either side.
func (e *engine[T]) stride(sheets []T, at *cursor, s Simulation, scratches []scratch[T]) {
	w, length := at.waits[0], s.Grid.Stride
	exposureAt := func(strides float64) exposure {
		return e.drive.at(w.start + length*min(max(strides, 0), float64(w.strides)))
	}
	e.clear(0)
	gained := make([]exposure, w.strides)
	for i := range w.strides + 1 {
		e.addDrift(0, 0, exposure{phase: exposureAt(float64(i)+0.5).phase - exposureAt(float64(i)-0.5).phase}, 0)
		if i < w.strides {
			gained[i] = exposureAt(float64(i + 1)).since(exposureAt(float64(i)))
		}
	}
	for k, along := range s.directions() {
		key := stepKey{s.Depth, s.SigmaP, length, 0, along[Depth] != 0, s.Grid, 1e-6}
		propagator := sharedPropagator[T](key)
		parallel.For(e.blocks(), func(worker, i int) {
			block, spare := e.block(sheets[k*e.size():], i), scratches[worker].block
			for stage, x := range gained {
				e.drift(spare, block, i, stage, &along)
				propagator.apply(block, spare, i, along.of(x)+along[Depth])
			}
			e.drift(block, block, i, w.strides, &along)
		})
	}
	at.waits, at.now = at.waits[1:], math.Min(w.start+length*float64(w.strides), s.Protocol.Duration())
	at.segment = sort.Search(len(s.Protocol.Times), func(i int) bool { return s.Protocol.Times[i] > at.now }) - 1
}
