package lattice

import "github.com/gyrogym/gyrogym/internal/kernel"

// A Stepper moves states along a time grid, in float32, and allocates nothing as it does. It is not safe for
// concurrent use, but steppers with the same arguments can work on each other's states.
type Stepper struct {
	times      TimeGrid
	basis      *basis[float32]
	cases      []steppedCase
	directions []direction
	exposures  []exposure // at each tick
	trapKicks  []float64  // likewise
	field      *field[float32]
	scratch    scratch[float32]
	start      *State
	sums       []float32 // from kernel.Moments
	wave       *Wave
	camera     *quickCamera
	playback   playback
	halves     halves
}

type steppedCase struct {
	*engine[float32]
	bloch Bloch
	// For each direction, by the sign of the rate; nil where the engine must run.
	propagators [][3]*stepPropagator[float32]
}

// A State holds Copies independent states of every case, at the same tick.
type State struct {
	Tick   int
	phase  float64   // φ − φ(0)
	lag    float64   // of the actuator
	sheets []float32 // for each case, a sheet for each direction; then a spare row for kernel.Moments
}

// NewStepper steps the same start in several cases of an apparatus, which differ only in their parameters.
func NewStepper(cases []Apparatus, start Start, times TimeGrid, grid Grid) *Stepper {
	s := &Stepper{times: times, directions: start.directions(), trapKicks: trapKicks(cases[0], times)}
	for _, a := range cases {
		s.cases = append(s.cases, s.newCase(searched(a, grid)))
	}
	first := s.cases[0]
	for tick := range times.Steps + 1 {
		s.exposures = append(s.exposures, first.drive.at(float64(tick)*times.Step))
	}
	s.basis, s.scratch = &first.basis, first.newScratch()
	s.sums = kernel.Aligned[float32](s.basis.blockSize() + kernel.Row[float32]())
	s.start = s.NewStates(1)[0]
	for i, c := range s.cases {
		copy(s.sheetsOf(s.start, i), c.prepare(start, c.bloch))
	}
	if s.trapKicks != nil {
		s.field = newField(first.engine, 1)
		s.applyTrap(s.start)
	}
	return s
}

func (s *Stepper) newCase(a Apparatus, grid Grid) steppedCase {
	c := steppedCase{engine: newEngine[float32](newDrive(a, s.times.Duration()), grid)}
	c.bloch = sharedBloch(a.Depth, grid.Reach)
	c.propagators = make([][3]*stepPropagator[float32], len(s.directions))
	if !s.times.Discrete || c.drive.detuning != 0 || a.Bandwidth != 0 {
		return c
	}
	for k, along := range s.directions {
		for sign := range 3 {
			rate := float64(sign-1) * s.times.Rate
			key := stepKey{a.Depth, a.SigmaP, s.times.Step, rate, along[Depth] != 0, grid, 1e-4}
			c.propagators[k][sign] = sharedPropagator[float32](key)
		}
	}
	return c
}

// Copies is 16 for a plane wave, which leaves the other vector lanes free. It is 1 for a packet, and where the
// actuator's lag gives each copy a history of its own.
func (s *Stepper) Copies() int {
	if s.cases[0].drive.Bandwidth > 0 {
		return 1
	}
	return s.basis.copies()
}

// StateBytes is the memory that a State takes.
func (s *Stepper) StateBytes() int {
	return 4 * (s.blocks()*s.basis.blockSize() + kernel.Row[float32]())
}

// blocks counts those of a State.
func (s *Stepper) blocks() int { return len(s.cases) * len(s.directions) * s.basis.blocks() }

func (s *Stepper) sheetsOf(st *State, caseIndex int) []float32 {
	return st.sheets[caseIndex*len(s.directions)*s.basis.size():]
}

// NewStates returns n states to Reset, Step or Copy into.
func (s *Stepper) NewStates(n int) []*State {
	size := s.StateBytes() / 4
	all, states := kernel.Aligned[float32](n*size), make([]*State, n)
	for i := range states {
		states[i] = &State{sheets: all[i*size:][:size]}
	}
	return states
}

// Reset puts every copy in the start state, at tick 0.
func (s *Stepper) Reset(st *State) {
	st.Tick, st.phase, st.lag = 0, 0, 0
	copy(st.sheets, s.start.sheets)
}

// Copy sets copy i of dst to copy j of src. It is for a stepper that has several copies.
func (s *Stepper) Copy(dst *State, i int, src *State, j int) {
	const lanes = 16
	dst.Tick = src.Tick
	to, from := dst.sheets[i:], src.sheets[j:]
	for at := 0; at < len(to) && at < len(from); at += lanes {
		to[at] = from[at]
	}
}

// Step sets dst to src, which is another state, after one step at the given rate.
func (s *Stepper) Step(dst, src *State, rate float64) {
	gained, size := s.exposures[src.Tick+1].since(s.exposures[src.Tick]), s.basis.blockSize()
	to, from := dst.sheets, src.sheets
	threeRates := !s.between(rate)
	for i := range s.cases {
		c := &s.cases[i]
		compiled := !threeRates || c.propagators[0][0] == nil
		if compiled {
			c.clear(src.lag)
			c.add(float64(src.Tick)*s.times.Step, s.times.Step, rate, 0)
			dst.lag = c.lag
		}
		for k := range s.directions {
			along := &s.directions[k]
			if compiled && c.blocks() >= manyBlocks {
				s.halves.step(c.engine, to, from, along)
				to, from = to[c.size():], from[c.size():]
				continue
			}
			for block := range c.blocks() {
				if compiled {
					c.run(to[:size], from[:size], block, along, s.scratch)
				} else {
					s.propagator(c, k, rate).apply(to, from, block, along.of(gained)+along[Depth])
				}
				to, from = to[size:], from[size:]
			}
		}
	}
	dst.Tick, dst.phase = src.Tick+1, src.phase+rate*s.times.Step
	if s.field != nil && s.trapKicks[dst.Tick] > 0 {
		s.applyTrap(dst)
	}
}

func (s *Stepper) applyTrap(st *State) {
	for i, c := range s.cases {
		distance := c.drive.at(float64(st.Tick) * s.times.Step).phase
		s.field.set(fieldKick{s.trapKicks[st.Tick], distance, st.phase - st.lag})
		for k := range s.directions {
			s.field.apply(s.sheetsOf(st, i)[k*c.size():], s.field.buffers[0])
		}
	}
}

// between reports whether a rate is none of the three that step propagators are made for.
func (s *Stepper) between(rate float64) bool {
	return rate != 0 && rate != s.times.Rate && rate != -s.times.Rate
}

func (s *Stepper) propagator(c *steppedCase, direction int, rate float64) *stepPropagator[float32] {
	return c.propagators[direction][int(rate/s.times.Rate)+1]
}

// Wave returns one copy of one case. It is valid until the next call.
func (s *Stepper) Wave(st *State, caseIndex, copyIndex int) *Wave {
	c := &s.cases[caseIndex]
	if s.wave == nil {
		s.wave = c.newWave(len(s.directions), c.bloch)
		s.wave.reused = true
	}
	s.wave.Bloch = c.bloch
	s.basis.unpack(s.wave, s.sheetsOf(st, caseIndex), copyIndex)
	return s.wave
}

// Freeze adds to the tangents of a wave at one tick what they would gain until a later one if its momenta froze.
func (s *Stepper) Freeze(w *Wave, tick, until int) {
	rest := s.exposures[until].since(s.exposures[tick])
	for k, d := range w.D {
		weight := s.directions[k].of(rest)
		for i, c := range w.C {
			d[i] += complex(0, -weight*w.Momentum(i)) * c
		}
	}
}
