package lattice

import (
	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A sweep runs one engine forward over a clock, and then back with a costate, for the gradient by the rates.
//
// The evolution is unitary and H is real, so a conjugated state retraces its path when the program runs in reverse,
// and no state has to be stored. The conjugated costate obeys the same equations, with its c and d swapped.
type sweep struct {
	*engine[float32]
	tangents []tangent
	first    []float32 // the sheets at the start
	sheets   []float32
	costate  []float32
	back     tangent     // that of the first sheet on the way back
	gradient [][]float64 // each block's share
}

func newSweep(e *engine[float32], tangents []tangent, steps int) *sweep {
	s := &sweep{engine: e, tangents: tangents, back: tangents[0], costate: kernel.Aligned[float32](e.size())}
	s.first, s.sheets = kernel.Aligned[float32](len(tangents)*e.size()), kernel.Aligned[float32](len(tangents)*e.size())
	for range e.blocks() {
		s.gradient = append(s.gradient, make([]float64, steps))
	}
	return s
}

// turn sets an entry of the final state (c, d) and of the costate (∂F/∂c̄, ∂F/∂d̄) for the way back.
func (s *sweep) turn(order, i int, c, d, byC, byD complex128) {
	conj := func(z complex128) complex128 { return complex(real(z), -imag(z)) }
	s.set(s.sheets, order, i, conj(c), conj(d))
	s.set(s.costate, order, i, conj(byD), conj(byC))
}

// A crew runs the blocks of several like sweeps on all cores.
type crew struct {
	sweeps    []*sweep
	step      float64
	scratches [][2]scratch[float32]
}

func newCrew(sweeps []*sweep, step float64) crew {
	c := crew{sweeps, step, make([][2]scratch[float32], parallel.Workers())}
	for i := range c.scratches {
		c.scratches[i] = [2]scratch[float32]{sweeps[0].newScratch(), sweeps[0].newScratch()}
	}
	return c
}

func (c *crew) forward(rates []float64) {
	parallel.For(len(c.sweeps), func(_, i int) {
		c.sweeps[i].clear()
		for tick, rate := range rates {
			c.sweeps[i].add(float64(tick)*c.step, c.step, rate, tick)
		}
	})
	blocks := c.sweeps[0].blocks()
	each := blocks * len(c.sweeps[0].tangents)
	parallel.For(len(c.sweeps)*each, func(worker, job int) {
		s, i := c.sweeps[job/each], job%each
		s.run(s.block(s.sheets, i), s.block(s.first, i), i%blocks, s.tangents[i/blocks], c.scratches[worker][0])
	})
}

// backward sets gradient to Σ weight·∂F/∂rates over the sweeps, each of which has been turned.
func (c *crew) backward(gradient, weights []float64) {
	blocks := c.sweeps[0].blocks()
	parallel.For(len(c.sweeps)*blocks, func(worker, job int) {
		c.sweeps[job/blocks].retrace(job%blocks, c.scratches[worker])
	})
	clear(gradient)
	for i, s := range c.sweeps {
		for _, share := range s.gradient {
			for tick, g := range share {
				gradient[tick] += weights[i] * g
			}
		}
	}
}

func (s *sweep) retrace(block int, scratches [2]scratch[float32]) {
	pair := [2][]float32{s.block(s.sheets, block), s.block(s.costate, block)}
	for k, x := range pair {
		copy(scratches[k].block, x)
	}
	var sum [16]float32
	for stage := len(s.drifts) - 1; stage >= 0; stage-- {
		for k, x := range pair {
			kernel.Kick(x, scratches[k].padded, s.kicks[stage+1])
			s.drift(scratches[k].block, x, block, stage, s.back)
		}
		// A drift turns order n by −n·φ̇·time.
		d := &s.drifts[stage]
		kernel.Torque(sum[:], pair[0], pair[1], float32(2*d.time))
		if stage == 0 || s.drifts[stage-1].stretch != d.stretch {
			var total float32
			for _, x := range sum {
				total += x
			}
			s.gradient[block][d.stretch], sum = float64(total), [16]float32{}
		}
	}
}
