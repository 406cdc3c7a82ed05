package lattice

import (
	"math/cmplx"
	"slices"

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
	trapKicks  []float64             // at each tick, or nil
	scratches  [][2]scratch[float32] // for each worker
}

// A sweep is one case's way forward and back.
type sweep struct {
	*engine[float32]
	first, sheets []float32 // at the start, and now
	costate       Costate
	pair          []float32 // a sheet for the state on the way back, and one for the costate
	back          direction // that of the first sheet on the way back
	shares        []share   // for each block
	legs          []leg
	field         *field[float32] // nil if there is no trap
	byMove        float64         // what the trap's later kicks add to ∂F/∂θ
}

// A leg is some stages of the program, and the trap's kick after them. Until that, the blocks are independent.
type leg struct {
	first, end int
	kick       fieldKick
}

// A share is what one block adds to the gradient.
type share struct {
	gradient []float64
	byLag    float64 // ∂F/∂lag after the drift at hand
}

// NewAdjoint takes cases that differ only in their parameters.
func NewAdjoint(cases []Apparatus, start Start, times TimeGrid, grid Grid) *Adjoint {
	a := &Adjoint{directions: start.directions(), step: times.Step, trapKicks: trapKicks(cases[0], times)}
	for _, apparatus := range cases {
		apparatus, grid := searched(apparatus, grid)
		s := &sweep{engine: newEngine[float32](newDrive(apparatus, times.Duration()), grid)}
		bloch := newBloch(apparatus.Depth, grid.Reach)
		s.first = s.prepare(start, bloch)
		if a.trapKicks != nil {
			s.field = newField(s.engine, max(2, len(a.directions)))
			s.applyTrap(fieldKick{time: a.trapKicks[0]}, s.first)
		}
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
	parallel.For(len(a.sweeps), func(_, i int) { a.compile(a.sweeps[i], rates) })
	blocks := a.sweeps[0].blocks()
	each := blocks * len(a.directions)
	for l := range a.sweeps[0].legs {
		parallel.For(len(a.sweeps)*each, func(worker, job int) {
			s, i := a.sweeps[job/each], job%each
			block, along, scratch := s.block(s.sheets, i), &a.directions[i/blocks], a.scratches[worker][0]
			if l == 0 {
				s.begin(block, s.block(s.first, i), along, scratch)
			}
			s.runStages(block, i%blocks, s.legs[l].first, s.legs[l].end, along, scratch)
		})
		a.forTrapped(func(s *sweep) { s.applyTrap(s.legs[l].kick, s.sheets) })
	}
	parallel.For(len(a.sweeps), func(_, i int) { a.sweeps[i].unpack(a.finals[i], a.sweeps[i].sheets, 0) })
	return a.finals
}

// compile makes a sweep's program, and cuts it into legs.
func (a *Adjoint) compile(s *sweep, rates []float64) {
	s.clear(0)
	s.legs = s.legs[:0]
	first, phase := 0, 0.0
	for tick, rate := range rates {
		s.add(float64(tick)*a.step, a.step, rate, tick)
		phase += rate * a.step
		if s.field != nil && a.trapKicks[tick+1] > 0 {
			kick := fieldKick{a.trapKicks[tick+1], s.drive.at(float64(tick+1) * a.step).phase, phase - s.lag}
			s.legs, first = append(s.legs, leg{first, len(s.drifts), kick}), len(s.drifts)
		}
	}
	if s.field == nil {
		s.legs = append(s.legs, leg{end: len(s.drifts)})
	}
}

// forTrapped calls job for each sweep, if there is a trap.
func (a *Adjoint) forTrapped(job func(s *sweep)) {
	if a.trapKicks != nil {
		parallel.For(len(a.sweeps), func(_, i int) { job(a.sweeps[i]) })
	}
}

func (s *sweep) applyTrap(k fieldKick, sheets []float32) {
	s.field.set(k)
	s.field.applyToAll(sheets)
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
	for l := range slices.Backward(a.sweeps[0].legs) {
		a.forTrapped(func(s *sweep) { s.undoTrap(s.legs[l].kick) })
		parallel.For(len(a.sweeps)*blocks, func(worker, job int) {
			s := a.sweeps[job/blocks]
			s.retrace(s.legs[l], job%blocks, a.scratches[worker])
		})
	}
	clear(gradient)
	for i, s := range a.sweeps {
		for _, share := range s.shares {
			for tick, g := range share.gradient {
				gradient[tick] += weights[i] * g
			}
		}
	}
}

// clearCostate makes room for the way back when it is first needed.
func (s *sweep) clearCostate(final *Wave, steps int) {
	if s.pair == nil {
		s.pair = kernel.Aligned[float32](2 * s.size())
		entries := len(final.C)
		s.costate = Costate{make([]complex128, entries), make([]complex128, entries), make([]float64, len(final.D))}
		for range s.blocks() {
			s.shares = append(s.shares, share{gradient: make([]float64, steps)})
		}
	}
	for i := range s.shares {
		clear(s.shares[i].gradient)
		s.shares[i].byLag = 0
	}
	s.byMove = 0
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
	clear(s.pair)
	for entry, c := range final.C {
		order, i := entry/len(s.q), entry%len(s.q)
		s.set(s.pair, order, i, cmplx.Conj(c), cmplx.Conj(final.Along(s.costate.Along, entry)))
		s.set(s.pair[s.size():], order, i, cmplx.Conj(s.costate.D[entry]), cmplx.Conj(s.costate.C[entry]))
	}
}

// undoTrap applies the transpose of a kick. The trap stands still while the lattice moves, so the kick depends on θ
// where it pushes atoms into the next order.
func (s *sweep) undoTrap(k fieldKick) {
	after := s.torque()
	s.applyTrap(fieldKick{k.time, -k.distance, -k.moved}, s.pair)
	s.byMove += after - s.torque()
}

// torque is the derivative of F by a sudden move of the lattice.
func (s *sweep) torque() float64 {
	var sum torques
	for block := range s.blocks() {
		kernel.Torque(sum[:], s.block(s.pair, block), s.block(s.pair, s.blocks()+block), 2)
	}
	return sum.collect()
}

// torques are partial sums, one for each lane.
type torques [16]float32

func (t *torques) collect() float64 {
	var total float32
	for _, x := range t {
		total += x
	}
	*t = torques{}
	return float64(total)
}

func (s *sweep) retrace(l leg, block int, scratches [2]scratch[float32]) {
	pair := [2][]float32{s.block(s.pair, block), s.block(s.pair, s.blocks()+block)}
	for k, x := range pair {
		copy(scratches[k].block, x)
	}
	var sum torques
	share, ofTrap := &s.shares[block], s.byMove/float64(s.blocks())
	gradient, byLag := share.gradient, share.byLag
	for stage := l.end - 1; stage >= l.first; stage-- {
		for k, x := range pair {
			s.kick(x, scratches[k].padded, stage+1, &s.back)
			s.drift(scratches[k].block, x, block, stage, &s.back)
		}
		// A drift turns order n by −n times the lattice's move, which is φ̇·time less the growth of the lag.
		d := &s.drifts[stage]
		kernel.Torque(sum[:], pair[0], pair[1], float32(2*d.time))
		if s.drive.Bandwidth > 0 {
			r, byMove := s.drive.response(d.time), sum.collect()/d.time+ofTrap
			gradient[d.stretch] += byMove*(d.time-r.gain) + byLag*r.gain
			byLag = byMove*(1-r.decay) + byLag*r.decay
			continue
		}
		gradient[d.stretch] += ofTrap * d.time
		if stage == l.first || s.drifts[stage-1].stretch != d.stretch {
			gradient[d.stretch] += sum.collect()
		}
	}
	share.byLag = byLag
	for k, x := range pair {
		copy(x, scratches[k].block)
	}
}
