package lattice

import (
	"github.com/gyrogym/gyrogym/internal/kernel"
)

// A Stepper moves states along a clock, in float32, and allocates nothing as it does. It is not safe for
// concurrent use, but steppers with the same arguments can work on each other's states.
type Stepper struct {
	ph        Physics
	clock     Clock
	members   []member
	engines   []*engine[float32] // one for each member
	hops      [][3]*hop          // of the members that have them, by the sign of the rate
	tangents  []tangent
	exposures []exposure // at each tick of the clock
	scratch   scratch[float32]
	start     *State
	gauge
}

// A State holds Copies independent states at the same tick of the clock.
type State struct {
	Tick   int
	sheets []float32 // for each member, a sheet for each tangent; then a spare row for kernel.Moments
}

// NewStepper takes checked physics.
func NewStepper(ph Physics, clock Clock, grid Grid) *Stepper {
	s := &Stepper{ph: ph, clock: clock, members: ph.members(grid.Cases), tangents: ph.tangents()}
	s.hops = make([][3]*hop, len(s.members))
	for i, m := range s.members {
		s.engines = append(s.engines, newEngine[float32](m.Physics, newDrive(m.Physics, clock.Duration()), grid))
		if clock.Discrete && m.Omega == 0 {
			for sign := range 3 {
				s.hops[i][sign] = sharedHop(hopKey{m.Depth, ph.SigmaP, clock.Step, float64(sign-1) * clock.Rate, grid})
			}
		}
	}
	nominal := s.engines[len(s.engines)/2]
	for tick := range clock.Steps + 1 {
		s.exposures = append(s.exposures, nominal.drive.at(float64(tick)*clock.Step))
	}
	s.scratch, s.gauge = nominal.newScratch(), newGauge(ph, &nominal.basis, len(s.members))
	s.start = s.NewStates(1)[0]
	for i, e := range s.engines {
		e.start(s.sheetsOf(s.start, i), s.tangents)
	}
	return s
}

// Copies is 16 for a plane wave, which leaves the other vector lanes free, and 1 for a packet.
func (s *Stepper) Copies() int { return s.basis.copies() }

// StateBytes is the memory that a State takes.
func (s *Stepper) StateBytes() int {
	return 4 * (len(s.members)*s.memberSize() + kernel.Row[float32]())
}

func (s *Stepper) memberSize() int { return len(s.tangents) * s.basis.size() }

func (s *Stepper) sheetsOf(st *State, member int) []float32 { return st.sheets[member*s.memberSize():] }

// NewStates returns n states to Reset, Step or Copy into.
func (s *Stepper) NewStates(n int) []*State {
	size := s.StateBytes() / 4
	all, states := kernel.Aligned[float32](n*size), make([]*State, n)
	for i := range states {
		states[i] = &State{sheets: all[i*size:][:size]}
	}
	return states
}

// Reset puts every copy in the ground state, at tick 0.
func (s *Stepper) Reset(st *State) {
	st.Tick = 0
	copy(st.sheets, s.start.sheets)
}

// Copy sets copy i of dst to copy j of src.
func (s *Stepper) Copy(dst *State, i int, src *State, j int) {
	dst.Tick = src.Tick
	if s.Copies() == 1 {
		copy(dst.sheets, src.sheets)
		return
	}
	const lanes = 16
	to, from := dst.sheets[i:], src.sheets[j:]
	for at := 0; at < len(to) && at < len(from); at += lanes {
		to[at] = from[at]
	}
}

// Step sets dst to src, which is another state, after one step at the given rate.
func (s *Stepper) Step(dst, src *State, rate float64) {
	gained, size := s.exposures[src.Tick+1].since(s.exposures[src.Tick]), s.basis.blockSize()
	to, from := dst.sheets, src.sheets
	for i, e := range s.engines {
		var h *hop
		switch rate {
		case -s.clock.Rate, 0, s.clock.Rate:
			h = s.hops[i][int(rate/s.clock.Rate)+1]
		}
		if h == nil {
			e.clear()
			e.add(float64(src.Tick)*s.clock.Step, s.clock.Step, rate, 0)
		}
		for _, t := range s.tangents {
			for block := range e.blocks() {
				if h == nil {
					e.run(to[:size], from[:size], block, t, s.scratch)
				} else {
					kernel.Hop(to, from, h.matrices[block*h.size:], &h.sparsity, float32(t.of(gained)))
				}
				to, from = to[size:], from[size:]
			}
		}
	}
	dst.Tick = src.Tick + 1
}
