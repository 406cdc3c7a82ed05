package analysis

import (
	"errors"

	"github.com/gyrogym/gyrogym/agents/twopath"
	"github.com/gyrogym/gyrogym/lattice"
)

// Bragg is the Fisher information of the ideal Bragg interferometer that the paper compares with: the diamond of
// I_Sagnac, with a splitting of 2ħk in place of 8ħk.
const Bragg = 1.0 / 16

// A Summary is a protocol's converged score beside the two-path baseline's.
type Summary struct {
	*lattice.Result
	Protocol lattice.Protocol
	Physics  lattice.Physics
	Readings []Reading       // one for a plane wave, and at least three for a packet
	TwoPath  *twopath.Result // under the physics' own read-out; nil if its components do not fit the duration

	control string // as in [lattice.File]
}

// A Reading is the Fisher information under one read-out.
type Reading struct {
	Readout string
	Label   string // the read-out, marked if it is the chosen one among several
	Chosen  bool   // it is the physics' own read-out, which a search optimises
	Fisher  float64
	TwoPath *twopath.Result // at the Ω that is best for this read-out, or nil
}

// Summarize scores a protocol, and the baseline on the same clock and belt, under each read-out.
func Summarize(p lattice.Protocol, ph lattice.Physics) (*Summary, error) {
	return SummarizeFile(lattice.File{Protocol: p, Physics: ph, Control: lattice.ControlOf(p)})
}

// SummarizeFile is [Summarize] for a protocol whose file says what its control is.
func SummarizeFile(f lattice.File) (*Summary, error) {
	p, ph := f.Protocol, f.Physics
	result, err := lattice.Score(p, ph)
	if err != nil {
		return nil, err
	}
	s := &Summary{Result: result, Protocol: p, Physics: ph, control: f.Control}
	for _, r := range readouts(ph, result.Figures) {
		reading := Reading{Readout: r.ReadoutName(), Chosen: r.ReadoutName() == ph.ReadoutName(), Fisher: r.fisher}
		if reading.TwoPath, err = twopath.Baseline(r.Physics, p.Duration()); err != nil && !errors.Is(err, twopath.ErrNoRoom) {
			return nil, err
		}
		if s.Readings = append(s.Readings, reading); reading.Chosen {
			s.TwoPath = reading.TwoPath
		}
	}
	s.Mark("optimised")
	return s, nil
}

// Mark sets the word that marks the chosen read-out, for physics that the protocol was not optimised for.
func (s *Summary) Mark(word string) {
	for i, r := range s.Readings {
		if s.Readings[i].Label = r.Readout; r.Chosen && len(s.Readings) > 1 {
			s.Readings[i].Label += " (" + word + ")"
		}
	}
}

type readout struct {
	lattice.Physics
	fisher float64
}

// readouts lists those that a result is shown under, so that nobody takes an ideal figure for a laboratory's.
func readouts(ph lattice.Physics, f lattice.Figures) []readout {
	if ph.SigmaP == 0 {
		return []readout{{ph, f.Fisher}}
	}
	under := func(name string, resolution, fisher float64) readout {
		r := readout{ph, fisher}
		r.Readout, r.Resolution = name, resolution
		return r
	}
	all := []readout{under(lattice.Momentum, 0, f.Resolved), under(lattice.Momentum, lattice.CameraResolution, f.Camera)}
	if ph.Resolution > 0 && ph.Resolution != lattice.CameraResolution {
		all = append(all, readout{ph, f.Fisher})
	}
	return append(all, under(lattice.Orders, 0, f.Orders))
}
