package protocol

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/si"
)

const (
	reducedPlanck = 1.054571817e-34  // J·s
	dalton        = 1.6605390666e-27 // kg
)

// atomicMasses are in daltons.
var atomicMasses = map[string]float64{
	"Li7": 7.016003, "Na23": 22.989769, "K39": 38.963706, "Rb85": 84.911790,
	"Rb87": 86.909181, "Sr88": 87.905612, "Cs133": 132.905452,
}

// Units tie recoil units to a laboratory's.
type Units struct {
	Atom       string  // an isotope, or a mass as it was given
	Mass       float64 // in kg
	Wavelength float64 // of the lattice light, in m
	Cycle      float64 // from one shot to the next, in s; 0 if that is not known
}

// ParseUnits takes an isotope such as "Rb87" or a mass such as "86.9u" or "1.44e-25kg",
// and a wavelength such as "1064nm".
func ParseUnits(atom, wavelength string) (*Units, error) {
	if atom == "" || wavelength == "" {
		return nil, input.Errorf("laboratory units need both an atom and a wavelength, " +
			"such as --atom Rb87 --wavelength 1064nm")
	}
	u := &Units{Atom: strings.TrimSpace(atom)}
	var err error
	if u.Wavelength, err = si.Parse("wavelength", wavelength, "m", 1e-8, 1e-3); err != nil {
		return nil, err
	}
	spelled := strings.ToLower(strings.NewReplacer("-", "", " ", "").Replace(atom))
	for name, daltons := range atomicMasses {
		element := strings.ToLower(strings.TrimRight(name, "0123456789"))
		if number := name[len(element):]; spelled == element+number || spelled == number+element {
			u.Atom, u.Mass = name, daltons*dalton
			return u, nil
		}
	}
	number := strings.TrimRight(u.Atom, " ukgamDA")
	mass, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	if err != nil {
		names := slices.Sorted(maps.Keys(atomicMasses))
		return nil, input.Errorf("%w (there are %s; or give a mass such as 86.9u)",
			input.Unknown("atom", atom, names), strings.Join(names, ", "))
	}
	// No mass is plausible in both units, so a bare number is not ambiguous.
	unit := strings.ToLower(strings.TrimSpace(u.Atom[len(number):]))
	u.Mass = mass
	if slices.Contains([]string{"u", "amu", "da"}, unit) || unit == "" && mass > 1e-10 {
		u.Mass, unit = mass*dalton, "kg"
	}
	if unit != "" && unit != "kg" || !(u.Mass >= dalton/2 && u.Mass <= 1e6*dalton) {
		return nil, input.Errorf("the atom's mass %q is not between 0.5u and 1e6u: "+
			"give it as in 86.9u or 1.44e-25kg", atom)
	}
	return u, nil
}

// Wavenumber is k, in rad/m.
func (u *Units) Wavenumber() float64 { return 2 * math.Pi / u.Wavelength }

// Recoil is ω_r = ħk²/2m, in rad/s.
func (u *Units) Recoil() float64 {
	return reducedPlanck * u.Wavenumber() * u.Wavenumber() / (2 * u.Mass)
}

// RecoilHertz is ω_r/2π.
func (u *Units) RecoilHertz() float64 { return u.Recoil() / (2 * math.Pi) }

// Acceleration is the unit of acceleration ω_r²/k, in m/s².
func (u *Units) Acceleration() float64 { return u.Recoil() * u.Recoil() / u.Wavenumber() }

func (u *Units) String() string { return fmt.Sprintf("%s at %.8g nm", u.Atom, u.Wavelength*1e9) }
