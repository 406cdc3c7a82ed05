package lattice

import (
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// An Apparatus is everything in the Hamiltonian but the protocol, and the packet's width.
// Its fields are env.* settings.
type Apparatus struct {
	Depth            float64 `range:"[0,100]" si:"energy" help:"lattice depth V, in recoil energies"`
	SigmaP           float64 `range:"[0,0.2]" help:"momentum width of the packet, in ħk; 0 is a plane wave"`
	Omega            float64 `range:"[-1,1]" si:"rotation" help:"rotation rate Ω, in ω_r: a gyroscope's working point"`
	Acceleration     float64 `range:"[-1,1]" si:"tilt" help:"acceleration along x, in ω_r²/k: a tilt or working point"`
	Bandwidth        float64 `range:"[0,1e5]" si:"frequency" help:"cut-off ω_c of the actuator, in ω_r; 0 is none"`
	Trap             float64 `range:"[0,1]" si:"frequency" help:"frequency ω_t of a trap along x, in ω_r"`
	MeanField        float64 `range:"[-5,5]" si:"energy" help:"mean field μ at the packet's peak, in E_r; only scored"`
	BeltSpeed        float64 `range:"[0,100]" si:"speed" help:"top speed of the belt, in ω_r/k; 0 is no belt"`
	BeltAcceleration float64 `range:"(0,1000]" si:"acceleration" help:"acceleration of the belt, in ω_r²/k"`
	BeltCycles       int     `range:"[1,100]" help:"times that the belt goes out and back"`

	Momentum float64 `toml:"-"` // of the atoms at the start, in ħk
}

// Check reports an impossible value, or a duration that is too short for the belt.
func (a Apparatus) Check(duration float64) error {
	if err := settings.Check(a, "env."); err != nil {
		return err
	}
	least := 4 * float64(a.BeltCycles) * a.BeltSpeed / a.BeltAcceleration
	switch {
	case !(duration >= least*(1-1e-9)):
		return input.Errorf("a duration of %g is too short for the belt, which needs "+
			"4·env.belt_cycles·env.belt_speed/env.belt_acceleration = %g", duration, least)
	case duration > maxDuration:
		return input.Errorf("a duration of %g is past the limit of %d", duration, maxDuration)
	case a.Omega != 0 && a.BeltSpeed == 0:
		return input.Errorf("env.omega acts only through the belt, and env.belt_speed is 0")
	case a.Coupled() && a.SigmaP == 0:
		return input.Errorf("env.trap and env.mean_field act on a packet, and env.sigma_p is 0")
	}
	return nil
}

// Coupled reports whether a trap or a mean field joins the quasimomenta. Only a [Simulation] has the latter.
func (a Apparatus) Coupled() bool { return a.Trap != 0 || a.MeanField != 0 }

// A Parameter is a number in the Hamiltonian that the atoms can sense.
type Parameter int

// The parameters.
const (
	Rotation     Parameter = iota // Ω
	Acceleration                  // a
	Depth                         // V
)

// A Quantity says what a parameter is called, and which values it may have.
type Quantity struct {
	Key       string // of its setting
	Name      string
	Symbol    string
	Unit      string
	Dimension string // as in its setting's tag si
	Low, High float64
}

// Quantity describes p.
func (p Parameter) Quantity() Quantity {
	return [...]Quantity{
		Rotation:     {"omega", "rotation", "Ω", "ω_r", "rotation", -1, 1},
		Acceleration: {"acceleration", "acceleration", "a", "ω_r²/k", "tilt", -1, 1},
		Depth:        {"depth", "depth", "V", "E_r", "energy", 0, 100},
	}[p]
}

// Parameter returns the field that holds p.
func (a *Apparatus) Parameter(p Parameter) *float64 {
	return [...]*float64{Rotation: &a.Omega, Acceleration: &a.Acceleration, Depth: &a.Depth}[p]
}

// A Tangent asks for the derivative of the state by a parameter, divided by Scale.
// A scale near that derivative's size keeps the numbers near 1, and is the root of the unit of Fisher information.
type Tangent struct {
	Parameter Parameter
	Scale     float64
}

// A Start says what is evolved: a state and its tangents, or two states.
type Start struct {
	State    Ket // nil is the ground state
	Partner  Ket // if not nil, a second state, which takes the place of any tangents
	Tangents []Tangent
}
