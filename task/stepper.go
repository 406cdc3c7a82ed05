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
	quickCamera bool // or all but a camera's information, which has a quick estimate
	steps       int
	ensemble    ensemble
	values      []float64 // for each copy, a value for each case
}

// NewStepper returns a stepper on a search's grids.
func NewStepper(p Problem, times lattice.TimeGrid, grid Grid) *Stepper {
	e, cases := p.cases(grid)
	s := &Stepper{Stepper: lattice.NewStepper(cases, p.Task.Start(), times, grid.Grid), task: p.Task, ensemble: e}
	s.values = make([]float64, s.Copies()*len(cases))
	s.sensor = p.Sensor()
	s.steps = times.Steps
	if s.sensor != nil && len(s.sensor.Nuisances) == 0 {
		s.fromMoments = s.sensor.Readout.Resolution == 0
		s.quickCamera = !s.fromMoments && p.SigmaP > 0
	}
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

// Observe sets Nominal.
func (s *Stepper) Observe(st *lattice.State) {
	s.Nominal = s.Moments(st, len(s.ensemble.places)/2, st.Tick)
}

// Measure sets potentials[i] to the potential of copy i, for as many copies as it has room for. It also sets Nominal.
func (s *Stepper) Measure(potentials []float64, st *lattice.State, p Potential) {
	cases, horizon := len(s.ensemble.places), max(p.Horizon, st.Tick)
	for k := range cases {
		index := (k + cases/2 + 1) % cases // the nominal case last, so that its moments stay
		s.Nominal = s.Moments(st, index, horizon)
		for i := range potentials {
			var value float64
			if s.fromMoments || s.quickCamera && st.Tick < s.steps {
				value = s.quickPotential(st, index, i, p.Classical)
			} else {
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

func (s *Stepper) quickPotential(st *lattice.State, caseIndex, copyIndex int, classical float64) float64 {
	potential := (1 - classical) * s.Nominal.Quantum(copyIndex)
	switch {
	case classical > 0 && s.quickCamera:
		potential += classical * s.CameraFisher(st, caseIndex, s.sensor.Readout.Resolution)
	case classical > 0:
		potential += classical * s.Nominal.Fisher(copyIndex, &s.sensor.Readout)
	}
	return potential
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
