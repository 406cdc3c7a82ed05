package task

import "github.com/gyrogym/gyrogym/lattice"

// A Stepper moves a problem's cases along a time grid, and rates their states. It allocates nothing as it does.
type Stepper struct {
	*lattice.Stepper
	// Nominal describes the nominal case of the state that was last measured.
	Nominal lattice.Moments

	task        Task
	sensor      *Sensor
	fromMoments bool // which hold all that the potential needs
	closed      int  // the closed tangent, or 0 if there is none
	ensemble    ensemble
	values      []float64 // for each copy, a value for each case
}

// NewStepper returns a stepper on a search's grids.
func NewStepper(p Problem, times lattice.TimeGrid, grid Grid) *Stepper {
	return newStepper(p, p.Task.Start(), times, grid)
}

// NewClosingStepper returns one for a sensor, whose potentials take the quantum information of a closed tangent
// (see [lattice.Tangent]). That is one more to carry.
func NewClosingStepper(p Problem, times lattice.TimeGrid, grid Grid) *Stepper {
	start := p.Task.Start()
	closed := start.Tangents[0]
	closed.Closed = true
	start.Tangents = append(start.Tangents, closed)
	s := newStepper(p, start, times, grid)
	s.closed = len(start.Tangents) - 1
	return s
}

func newStepper(p Problem, start lattice.Start, times lattice.TimeGrid, grid Grid) *Stepper {
	e, cases := p.cases(grid)
	s := &Stepper{Stepper: lattice.NewStepper(cases, start, times, grid.Grid), task: p.Task, ensemble: e}
	s.values = make([]float64, s.Copies()*len(cases))
	s.sensor = p.Sensor()
	s.fromMoments = s.sensor != nil && len(s.sensor.Nuisances) == 0 && s.sensor.Readout.Resolution == 0
	return s
}

// A Potential rates a state before the end. A sensor's blends the classical information under its read-out with the
// quantum information that the state would reach if its momenta froze. Any other task's is its objective so far.
// Wholly classical and at the last tick, it is the objective.
type Potential struct {
	Classical float64 // the share of classical information
	Horizon   int     // the tick that the momenta stay frozen until
	Purity    float64 // the result is multiplied by 1 + Purity·ΣP_n², which favours atoms in few orders
}

// Shaping returns the potential of the shaped reward, at a tick of an episode of that many steps.
// A reward that is the change of a potential leaves the best policy as it is (Ng, Harada and Russell, 1999).
func Shaping(tick, steps int) Potential {
	from, to := 0.4, 0.72 // the shares of the episode between which it turns from quantum to classical information
	progress := (float64(tick)/float64(steps) - from) / (to - from)
	return Potential{Classical: max(0, min(1, progress)), Horizon: steps}
}

// Echoing returns the potential of the shaped reward if the second half of a protocol is the first, played backwards.
// Atoms retrace their climb only if it has left them in few orders.
func Echoing(tick, steps int) Potential {
	if tick == steps {
		return Potential{Classical: 1}
	}
	return Potential{Horizon: (steps + 1) / 2, Purity: 4}
}

// Closing returns the potential of the closing reward, for a stepper from [NewClosingStepper]. Paths meet only at the
// end, and so it turns to classical information later.
func Closing(tick, steps int) Potential {
	const from, purity = 0.7, 4
	classical := max(0, (float64(tick)/float64(steps)-from)/(1-from))
	if tick == steps {
		classical = 1
	}
	return Potential{Classical: classical, Purity: purity * (1 - classical)}
}

// Observe sets Nominal.
func (s *Stepper) Observe(st *lattice.State) {
	s.Nominal = s.Moments(st, len(s.ensemble.places)/2, 0, st.Tick)
}

// Measure sets potentials[i] to the potential of copy i, for as many copies as it has room for. It also sets Nominal.
func (s *Stepper) Measure(potentials []float64, st *lattice.State, p Potential) {
	cases, horizon := len(s.ensemble.places), max(p.Horizon, st.Tick)
	for k := range cases {
		index := (k + cases/2 + 1) % cases // the nominal case last, so that its moments stay
		if s.closed > 0 {
			closed := s.Moments(st, index, s.closed, horizon)
			for i := range potentials {
				potentials[i] = closed.Quantum(i)
			}
		}
		s.Nominal = s.Moments(st, index, 0, horizon)
		for i := range potentials {
			var value float64
			switch {
			case s.closed > 0:
				value = (1-p.Classical)*potentials[i] + s.classical(st, index, i, p.Classical)
			case s.fromMoments:
				value = (1-p.Classical)*s.Nominal.Quantum(i) + s.classical(st, index, i, p.Classical)
			default:
				value = s.potentialFromWave(s.Wave(st, index, i), st.Tick, horizon, p.Classical)
			}
			if p.Purity > 0 {
				value *= 1 + p.Purity*s.Nominal.Purity(i)
			}
			s.values[i*cases+index] = value
		}
	}
	if cases == 1 {
		copy(potentials, s.values)
		return
	}
	for i := range potentials {
		potentials[i] = s.ensemble.combine(s.values[i*cases:])
	}
}

// classical returns a share of the classical information, in the case whose moments are in Nominal.
func (s *Stepper) classical(st *lattice.State, caseIndex, copyIndex int, share float64) float64 {
	switch {
	case share == 0:
		return 0
	case s.fromMoments:
		return share * s.Nominal.Fisher(copyIndex, &s.sensor.Readout)
	}
	w := s.Wave(st, caseIndex, copyIndex)
	all := w.D
	w.D = all[:s.closed] // the closed tangent is no nuisance
	value := s.sensor.Value(w, nil)
	w.D = all
	return share * value
}

func (s *Stepper) potentialFromWave(w *lattice.Wave, tick, horizon int, classical float64) (potential float64) {
	if s.sensor == nil {
		return s.task.Value(w, nil)
	}
	if classical > 0 {
		potential = classical * s.sensor.Value(w, nil)
	}
	if classical < 1 {
		s.Freeze(w, tick, horizon)
		quantum, _ := schur(len(w.D), w.Quantum)
		potential += (1 - classical) * quantum
	}
	return potential
}
