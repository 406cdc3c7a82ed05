package lattice

import (
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Costate is the gradient of an objective F by a final [Wave], entry by entry.
//
// F may depend on the wave's D only through one combination, d = Σ Along[k]·D[k]. Along starts as (1, 0, …).
type Costate struct {
	C, D  []complex128 // ∂F/∂c̄ and ∂F/∂d̄, so that δF = 2·Re Σ (C̄·δc + D̄·δd)
	Along []float64
}

// An Adjoint runs several cases of an apparatus forward over a time grid, and their costates back, for the exact
// gradient of an objective by the rates. This is GRAPE (Khaneja et al., J. Magn. Reson. 172, 296, 2005), in float32
// and on all cores. A gradient costs about three forward passes. It is not safe for concurrent use.
//
// The evolution is unitary and H is real, so a conjugated state retraces its path when the program runs in reverse,
// and no state has to be stored. The conjugated costate obeys the same equations, with its c and d swapped.
type Adjoint struct {
	sweeps     []*sweep
	finals     []*Wave
	directions []direction
	step       float64
	scratches  [][2]scratch[float32] // for each worker
}

// A sweep is one case's way forward and back.
type sweep struct {
	*engine[float32]
	first, sheets []float32 // at the start, and now
	costate       Costate
	cosheet       []float32
	back          direction   // that of the first sheet on the way back
	gradient      [][]float64 // each block's share
}

// NewAdjoint takes cases that differ only in their parameters.
func NewAdjoint(cases []Apparatus, start Start, times TimeGrid, grid Grid) *Adjoint {
	a := &Adjoint{directions: start.directions(), step: times.Step}
	for _, apparatus := range cases {
		s := &sweep{engine: newEngine[float32](newDrive(apparatus, times.Duration()), grid)}
		bloch := newBloch(apparatus.Depth, grid.Reach)
		s.first = s.prepare(start, bloch)
		s.sheets = kernel.Aligned[float32](len(s.first))
		final := s.newWave(len(a.directions), bloch)
		final.reused = true
		a.sweeps, a.finals = append(a.sweeps, s), append(a.finals, final)
	}
	for range parallel.Workers() {
		a.scratches = append(a.scratches, [2]scratch[float32]{a.sweeps[0].newScratch(), a.sweeps[0].newScratch()})
	}
	return a
}

// Forward returns each case's final wave, valid until the next call.
func (a *Adjoint) Forward(rates []float64) []*Wave {
	parallel.For(len(a.sweeps), func(_, i int) {
		a.sweeps[i].clear(0)
		for tick, rate := range rates {
			a.sweeps[i].add(float64(tick)*a.step, a.step, rate, tick)
		}
	})
	blocks := a.sweeps[0].blocks()
	each := blocks * len(a.directions)
	parallel.For(len(a.sweeps)*each, func(worker, job int) {
		s, i := a.sweeps[job/each], job%each
		s.run(s.block(s.sheets, i), s.block(s.first, i), i%blocks, &a.directions[i/blocks], a.scratches[worker][0])
	})
	parallel.For(len(a.sweeps), func(_, i int) { a.sweeps[i].unpack(a.finals[i], a.sweeps[i].sheets, 0) })
	return a.finals
}

// Backward sets gradient to Σ weight·∂F/∂rates over the cases, at the rates of the last call to Forward.
// It calls objective for several cases at once, each time with a cleared costate to fill in.
func (a *Adjoint) Backward(gradient, weights []float64, objective func(final *Wave, costate *Costate)) {
	parallel.For(len(a.sweeps), func(_, i int) {
		s := a.sweeps[i]
		s.clearCostate(a.finals[i], len(gradient))
		objective(a.finals[i], &s.costate)
		s.turn(a.finals[i], a.directions)
	})
	blocks := a.sweeps[0].blocks()
	parallel.For(len(a.sweeps)*blocks, func(worker, job int) {
		a.sweeps[job/blocks].retrace(job%blocks, a.scratches[worker])
	})
	clear(gradient)
	for i, s := range a.sweeps {
		for _, share := range s.gradient {
			for tick, g := range share {
				gradient[tick] += weights[i] * g
			}
		}
	}
}

// clearCostate makes room for the way back when it is first needed.
func (s *sweep) clearCostate(final *Wave, steps int) {
	if s.cosheet == nil {
		s.cosheet = kernel.Aligned[float32](s.size())
		entries := len(final.C)
		s.costate = Costate{make([]complex128, entries), make([]complex128, entries), make([]float64, len(final.D))}
		for range s.blocks() {
			s.gradient = append(s.gradient, make([]float64, steps))
		}
	}
	clear(s.costate.C)
	clear(s.costate.D)
	clear(s.costate.Along)
	s.costate.Along[0] = 1
}

// turn conjugates the final state and the costate, for the way back.
func (s *sweep) turn(final *Wave, directions []direction) {
	s.back = direction{}
	for k, share := range s.costate.Along {
		for parameter, weight := range directions[k] {
			s.back[parameter] += share * weight
		}
	}
	clear(s.cosheet)
	for entry, c := range final.C {
		order, i := entry/len(s.q), entry%len(s.q)
		s.set(s.sheets, order, i, cmplx.Conj(c), cmplx.Conj(final.Along(s.costate.Along, entry)))
		s.set(s.cosheet, order, i, cmplx.Conj(s.costate.D[entry]), cmplx.Conj(s.costate.C[entry]))
	}
}

func (s *sweep) retrace(block int, scratches [2]scratch[float32]) {
	pair := [2][]float32{s.block(s.sheets, block), s.block(s.cosheet, block)}
	for k, x := range pair {
		copy(scratches[k].block, x)
	}
	gradient := s.gradient[block]
	clear(gradient)
	var (
		torques [16]float32
		byLag   float64 // ∂F/∂lag after the drift at hand
	)
	collect := func() float64 {
		var total float32
		for _, x := range torques {
			total += x
		}
		torques = [16]float32{}
		return float64(total)
	}
	for stage := len(s.drifts) - 1; stage >= 0; stage-- {
		for k, x := range pair {
			s.kick(x, scratches[k].padded, stage+1, &s.back)
			s.drift(scratches[k].block, x, block, stage, &s.back)
		}
		// A drift turns order n by −n times the lattice's move, which is φ̇·time less the growth of the lag.
		d := &s.drifts[stage]
		kernel.Torque(torques[:], pair[0], pair[1], float32(2*d.time))
		if s.drive.Bandwidth > 0 {
			r, byMove := s.drive.response(d.time), collect()/d.time
			gradient[d.stretch] += byMove*(d.time-r.gain) + byLag*r.gain
			byLag = byMove*(1-r.decay) + byLag*r.decay
		} else if stage == 0 || s.drifts[stage-1].stretch != d.stretch {
			gradient[d.stretch] = collect()
		}
	}
}
