package protocol

import (
	"fmt"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/si"
)

// A Laboratory is the env.* settings that give [Units]. Each may be empty.
type Laboratory struct {
	Atom       string `help:"for SI units: Rb87, Rb85, Na23, K39, Li7, Cs133, Sr88, or a mass such as 173.9u"`
	Wavelength string `help:"for SI units: that of the lattice light, such as 1064nm"`
	Cycle      string `help:"for a sensitivity in SI units: the time from one shot to the next, such as 20s"`
}

// Units returns nil for a laboratory that says nothing.
func (l Laboratory) Units() (*Units, error) {
	if l == (Laboratory{}) {
		return nil, nil
	}
	if l.Atom+l.Wavelength == "" {
		return nil, input.Errorf("--cycle is for a sensor's sensitivity, which needs --atom and --wavelength")
	}
	units, err := ParseUnits(l.Atom, l.Wavelength)
	if err != nil || l.Cycle == "" {
		return units, err
	}
	if units.Cycle, err = parseCycle(l.Cycle); err != nil {
		return nil, err
	}
	return units, nil
}

func parseCycle(text string) (float64, error) { return si.Parse("cycle", text, "s", 1e-6, 1e6) }

// Laboratory spells the units in one way, however they were typed. They may be nil.
func (u *Units) Laboratory() Laboratory {
	if u == nil {
		return Laboratory{}
	}
	l := Laboratory{Atom: u.Atom, Wavelength: fmt.Sprintf("%.12gnm", u.Wavelength*1e9)}
	if u.Cycle > 0 {
		l.Cycle = fmt.Sprintf("%.12gs", u.Cycle)
	}
	return l
}

// CheckCycle refuses a cycle, in seconds, that leaves no time for a protocol of this duration.
func (u *Units) CheckCycle(cycle, duration float64) error {
	if seconds := duration / u.Recoil(); !(cycle >= seconds) {
		return input.Errorf("a cycle of %s is shorter than the protocol's %s",
			si.Format(cycle, "s"), si.Format(seconds, "s"))
	}
	return nil
}
