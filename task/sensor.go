package task

import (
	"math"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
)

// CameraResolution is that of the camera behind which every packet's result is shown too.
const CameraResolution = 0.02

// The keys of a sensor's figures.
const (
	Fisher         = "fisher" // under its own read-out
	ResolvedFisher = "resolved_fisher"
	CameraFisher   = "camera_fisher"
	OrdersFisher   = "orders_fisher"
	QuantumFisher  = "quantum_fisher" // the bound on every read-out, with no nuisance
)

// A Sensor is the task of measuring a parameter. The atoms start in the ground state, and the objective is the
// classical Fisher information of one of them, Σ (∂P)²/P, in units of Scale².
type Sensor struct {
	Parameter lattice.Parameter
	// Nuisances are unknown too. The objective is the information that they leave: the Schur complement.
	Nuisances []lattice.Parameter
	Readout   lattice.Readout
	Atoms     float64 // in a shot, or 0 if that is not known

	Scale float64 // ∂(phase)/∂(parameter) of a reference interferometer
	Unit  string  // the name of Scale²
	// Fringe is a change of the parameter over which the outcomes go through about one cycle. It sets the range of
	// plots and of estimates.
	Fringe float64

	Mirrors int     // of the two-path interferometer that is the baseline; 0 if there is none
	Bragg   float64 // the information of an ideal Bragg interferometer, or 0 if there is none

	brief bool // its figures are only the objective and its bound
}

// Detection is the env.* settings of a sensor's read-out.
type Detection struct {
	Readout    string  `choices:"momentum,orders" help:"without a camera: resolved momentum, or order populations"`
	Resolution float64 `range:"[0,10]" help:"if not 0, a camera measures momentum with this Gaussian blur, in ħk"`
	Atoms      float64 `range:"[0,1e12]" help:"atoms in a shot; 0 if that is not known"`
	CountNoise float64 `range:"[0,1e9]" help:"the camera's rms error in the count of each order, in atoms"`
}

// Sensor returns s with this read-out, for atoms in that apparatus.
func (d Detection) Sensor(s Sensor, a lattice.Apparatus) (*Sensor, error) {
	const finest = 1e-4 // bounds the grid that a camera needs
	s.Atoms = d.Atoms
	s.Readout = lattice.Readout{Orders: d.Readout == "orders" || a.SigmaP == 0, Resolution: d.Resolution}
	switch {
	case d.Resolution > 0 && d.Resolution < finest:
		return nil, input.Errorf("env.resolution: %g is finer than the limit of %g; 0 is ideal resolution",
			d.Resolution, finest)
	case d.Atoms > 0 && d.Atoms < 1:
		return nil, input.Errorf("env.atoms: %g is less than one atom", d.Atoms)
	case d.CountNoise > 0 && d.Atoms == 0:
		return nil, input.Errorf("env.count_noise needs env.atoms, the number of atoms in a shot")
	case d.CountNoise > 0:
		s.Readout.Noise = d.CountNoise * d.CountNoise / d.Atoms
	}
	return &s, nil
}

// Start carries the derivative by the parameter, and then by each nuisance.
func (s *Sensor) Start() lattice.Start {
	tangents := []lattice.Tangent{{Parameter: s.Parameter, Scale: s.Scale}}
	for _, nuisance := range s.Nuisances {
		tangents = append(tangents, lattice.Tangent{Parameter: nuisance, Scale: s.Scale})
	}
	return lattice.Start{Tangents: tangents}
}

// Value is the Fisher information under the sensor's read-out.
func (s *Sensor) Value(final *lattice.Wave, costate *lattice.Costate) float64 {
	return fisher(final, s.Readout, Smoothing{}, costate)
}

// Figures are the Fisher information under the sensor's read-out and under the standard ones, and its bound.
func (s *Sensor) Figures(final *lattice.Wave) []Figure {
	inner, values := final.Trimmed(), map[lattice.Readout]float64{}
	readouts := s.Readouts()
	var figures []Figure
	keys := []string{Fisher, ResolvedFisher, CameraFisher, OrdersFisher}
	if s.brief {
		keys = keys[:1]
	}
	for _, key := range keys {
		r := readouts[key]
		if _, known := values[r]; !known {
			values[r] = fisher(inner, r, Smoothing{}, nil)
		}
		figures = append(figures, Figure{Key: key, Name: r.String(), Unit: s.Unit, Value: values[r]})
	}
	figures[0].Name = "Fisher information"
	return append(figures, Figure{Key: QuantumFisher, Name: "quantum bound", Unit: s.Unit, Value: final.Quantum(0, 0)})
}

// Readouts returns that of each classical figure, by its key.
func (s *Sensor) Readouts() map[string]lattice.Readout {
	return map[string]lattice.Readout{
		Fisher: s.canonical(), ResolvedFisher: {}, CameraFisher: {Resolution: CameraResolution},
		OrdersFisher: {Orders: true, Noise: s.Readout.Noise},
	}
}

// canonical is the sensor's read-out without what has no bearing on it.
func (s *Sensor) canonical() lattice.Readout {
	if s.Readout.Orders && s.Readout.Resolution == 0 {
		return s.Readout
	}
	return lattice.Readout{Resolution: s.Readout.Resolution}
}

// A View is a read-out that a sensor's result is shown under.
type View struct {
	lattice.Readout
	Key string // of its figure
	Own bool   // it is the sensor's own read-out, which a search optimises
}

// Views lists one read-out for a plane wave, and at least three for a packet, so that nobody takes an ideal figure
// for a laboratory's. The order populations come last.
func (s *Sensor) Views(a lattice.Apparatus) []View {
	own := View{s.Readout, Fisher, true}
	if a.SigmaP == 0 {
		return []View{own}
	}
	readouts := s.Readouts()
	view := func(key string) View {
		if readouts[key] == readouts[Fisher] {
			return own
		}
		return View{readouts[key], key, false}
	}
	views := []View{view(ResolvedFisher), view(CameraFisher)}
	if r := s.Readout.Resolution; r > 0 && r != CameraResolution {
		views = append(views, own)
	}
	return append(views, view(OrdersFisher))
}

// Sensitivity is the Cramér-Rao bound on the parameter from one shot of so many atoms, each with that information.
func (s *Sensor) Sensitivity(fisher, atoms float64) float64 {
	return 1 / (s.Scale * math.Sqrt(atoms*fisher))
}
