package analysis

import (
	"cmp"
	"math"

	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
)

// A Laboratory is where a summary has SI units.
type Laboratory struct {
	Summary *Summary
	Units   *protocol.Units
	Atoms   float64 // in a shot
	Cycle   float64 // from one shot to the next, in seconds
}

// In returns the summary in a laboratory. A cycle of 0 stands for 1 s, or a longer protocol's duration.
func (s *Summary) In(units *protocol.Units, atoms, cycle float64) (*Laboratory, error) {
	cycle = cmp.Or(cycle, max(1, s.Duration/units.Recoil()))
	if err := lab.CheckAtoms(atoms); err != nil {
		return nil, err
	}
	if err := units.CheckCycle(cycle, s.Duration); err != nil {
		return nil, err
	}
	return &Laboratory{s, units, atoms, cycle}, nil
}

// Seconds is the protocol's duration.
func (l *Laboratory) Seconds() float64 { return l.Summary.Duration / l.Units.Recoil() }

// Unit is that of a sensor's parameter.
func (l *Laboratory) Unit() protocol.SIUnit { return l.Units.Of(l.Summary.Sensor().Parameter) }

// Sensitivity returns the Cramér-Rao bound for so much information, in SI units: of one shot, and per √Hz.
// Both are NaN if there is no information.
func (l *Laboratory) Sensitivity(fisher float64) (shot, perRootHertz float64) {
	if fisher <= 1e-12 {
		return math.NaN(), math.NaN()
	}
	shot = l.Unit().Factor * l.Summary.Sensor().Sensitivity(fisher, l.Atoms)
	return shot, shot * math.Sqrt(l.Cycle)
}

// A Reference is a familiar value of a parameter, in SI units.
type Reference struct {
	Name  string
	Value float64
}

var references = map[lattice.Parameter]Reference{
	lattice.Rotation:     {"the Earth's rate", 7.292115e-5},
	lattice.Acceleration: {"g", protocol.Gravity},
}

// Reference returns that of a sensor's parameter, if it has one.
func (l *Laboratory) Reference() (Reference, bool) {
	reference, ok := references[l.Summary.Sensor().Parameter]
	return reference, ok
}

// JSON returns the figures as commands print them.
func (l *Laboratory) JSON() map[string]any {
	object := map[string]any{
		"atom": l.Units.Atom, "wavelength_m": l.Units.Wavelength, "recoil_hz": l.Units.RecoilHertz(),
		"recoil_rad_s": l.Units.Recoil(), "duration_s": l.Seconds(),
	}
	sensor := l.Summary.Sensor()
	if sensor == nil {
		return object
	}
	sensitivities := map[string]float64{}
	for _, r := range l.Summary.Readings {
		if _, sensitivity := l.Sensitivity(r.Fisher); !math.IsNaN(sensitivity) {
			sensitivities[r.String()] = sensitivity
		}
	}
	unit := l.Unit()
	if reference, ok := l.Reference(); ok {
		object["reference"], object["reference_"+unit.Key] = reference.Name, reference.Value
	}
	object["atoms"], object["cycle_s"] = l.Atoms, l.Cycle
	object[sensor.Parameter.Quantity().Key+"_"+unit.Key] = l.Summary.WorkingPoint() * unit.Factor
	object["sensitivity_"+unit.Key+"_per_sqrt_hz"] = sensitivities
	return object
}
