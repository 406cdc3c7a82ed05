package analysis

import (
	"fmt"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/si"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
)

// A Laboratory is an apparatus, in which results have SI units.
type Laboratory struct {
	*lattice.Units
	Atoms float64 // in a shot
	Cycle float64 // from one shot to the next, in seconds
}

// LaboratoryFigures are a summary in SI units.
type LaboratoryFigures struct {
	Atom        string             `json:"atom"`
	Wavelength  float64            `json:"wavelength_m"`
	RecoilHertz float64            `json:"recoil_hz"`
	Recoil      float64            `json:"recoil_rad_s"`
	Duration    float64            `json:"duration_s"`
	Omega       float64            `json:"omega_rad_s"`
	Atoms       float64            `json:"atoms"`
	Cycle       float64            `json:"cycle_s"`
	Sensitivity map[string]float64 `json:"sensitivity_rad_s_per_sqrt_hz"` // by read-out, where there is information

	Table report.Table `json:"-"`
}

// In returns the summary's figures in a laboratory.
func (s *Summary) In(lab Laboratory) (*LaboratoryFigures, error) {
	duration := s.Protocol.Duration() / lab.Recoil()
	if !(lab.Atoms >= 1 && lab.Atoms <= MaxAtoms) {
		return nil, input.Errorf("the number of atoms must be from 1 to %g, not %g", float64(MaxAtoms), lab.Atoms)
	}
	if !(lab.Cycle >= duration) {
		return nil, input.Errorf("a cycle of %s is shorter than the protocol's %s", si.Format(lab.Cycle, "s"), si.Format(duration, "s"))
	}
	f := &LaboratoryFigures{
		Atom: lab.Atom, Wavelength: lab.Wavelength, RecoilHertz: lab.RecoilHertz(), Recoil: lab.Recoil(), Duration: duration,
		Omega: s.Physics.Omega * lab.Recoil(), Atoms: lab.Atoms, Cycle: lab.Cycle, Sensitivity: map[string]float64{},
		Table: report.Table{Header: []string{"read-out", "one shot (rad/s)", "rad/s/√Hz", "two-path (rad/s/√Hz)"}},
	}
	reach, _ := s.Physics.Belt(s.Protocol.Duration()).At(s.Protocol.Duration() / float64(2*s.Physics.BeltCycles))
	f.Table.Caption = fmt.Sprintf("The bound on Ω that shot noise sets, for %s atoms every %s.\n"+
		"%v: ω_r = 2π × %.5g Hz. The protocol lasts %s, the belt goes out %s, and Ω₀ = %s rad/s.",
		report.Number(lab.Atoms), si.Format(lab.Cycle, "s"), lab.Units, f.RecoilHertz, si.Format(duration, "s"),
		si.Format(reach/lab.Wavenumber(), "m"), report.Number(f.Omega))
	for _, r := range s.Readings {
		row := []string{r.Label, "-", "-", "-"}
		if r.Fisher > 1e-12 {
			f.Sensitivity[r.Readout] = lab.Sensitivity(r.Fisher, lab.Atoms, lab.Cycle)
			row[1], row[2] = report.Number(lab.Sensitivity(r.Fisher, lab.Atoms, 1)), report.Number(f.Sensitivity[r.Readout])
		}
		if r.TwoPath != nil && r.TwoPath.Fisher > 1e-12 {
			row[3] = report.Number(lab.Sensitivity(r.TwoPath.Fisher, lab.Atoms, lab.Cycle))
		}
		f.Table.Rows = append(f.Table.Rows, row)
	}
	return f, nil
}
