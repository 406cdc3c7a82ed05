package lattice

import (
	"fmt"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// Sagnac is ∂(phase)/∂Ω of the ideal diamond with p₀ = 4 and T = 5. Its square is the unit of Fisher information.
const Sagnac = 6400

// CameraResolution is the resolution of the camera behind which every wave packet's result is shown too.
const CameraResolution = 0.02

// The values of Physics.Readout and Physics.Over.
const (
	Momentum = "momentum"
	Orders   = "orders"
	Mean     = "mean"
	Worst    = "worst"
)

// Physics is the apparatus, and what is asked of it. Its fields are env.* settings, and a protocol file's notes.
type Physics struct {
	Depth            float64 `range:"[0,100]" help:"lattice depth V, in recoil energies"`
	SigmaP           float64 `toml:"sigma_p" range:"[0,0.2]" help:"momentum width of the packet, in ħk; 0 is a plane wave"`
	Omega            float64 `range:"[-1,1]" help:"working point Ω₀, in ω_r"`
	BeltSpeed        float64 `range:"(0,100]" help:"top speed of the belt, in ω_r/k"`
	BeltAcceleration float64 `range:"(0,1000]" help:"acceleration of the belt, in ω_r²/k"`
	BeltCycles       int     `range:"[1,100]" help:"times that the belt goes out and back"`
	Readout          string  `choices:"momentum,orders" help:"what is measured without a camera: momentum ideally resolved, or the order populations"`
	Resolution       float64 `range:"[0,10]" help:"if not 0, a camera measures momentum with this Gaussian blur, in ħk"`

	OmegaRange float64 `range:"[0,0.01]" help:"score over Ω₀ ± this"`
	DepthError float64 `range:"[0,0.5]" help:"score over depths within ± this share of the depth"`
	Over       string  `choices:"mean,worst" help:"how the scores over those ranges are combined"`
	RejectTilt bool    `help:"score the information that is left when the acceleration along x is unknown too"`
}

// Paper returns the physics of the gyroscope paper.
func Paper() Physics {
	return Physics{Depth: 10, SigmaP: 0.1, BeltSpeed: 8, BeltAcceleration: 3.2, BeltCycles: 1, Readout: Momentum, Over: Mean}
}

// finestResolution bounds the grid that a camera needs.
const finestResolution = 1e-4

// Check reports an impossible value, or a duration that is too short for the belt.
func (ph Physics) Check(duration float64) error {
	if err := settings.Check(ph, "env."); err != nil {
		return err
	}
	if ph.Resolution > 0 && ph.Resolution < finestResolution {
		return input.Errorf("env.resolution: %g is finer than the limit of %g; 0 is ideal resolution", ph.Resolution, finestResolution)
	}
	if least := 4 * float64(ph.BeltCycles) * ph.BeltSpeed / ph.BeltAcceleration; !(duration >= least*(1-1e-9)) {
		return input.Errorf("a duration of %g is too short for the belt, which needs 4·env.belt_cycles·env.belt_speed/env.belt_acceleration = %g", duration, least)
	}
	if duration > MaxDuration {
		return input.Errorf("a duration of %g is past the limit of %d", duration, MaxDuration)
	}
	return nil
}

// ReadoutName says what is measured.
func (ph Physics) ReadoutName() string {
	switch {
	case ph.Resolution > 0:
		return fmt.Sprintf("camera of resolution %g", ph.Resolution)
	case ph.Readout == Momentum && ph.SigmaP > 0:
		return "momentum, ideally resolved"
	}
	return "order populations"
}

// Nominal is ph at its working point and depth alone.
func (ph Physics) Nominal() Physics {
	ph.OmegaRange, ph.DepthError = 0, 0
	return ph
}

// A member is one case of the ranges of Ω and depth, with its weight in their mean.
type member struct {
	Physics
	weight float64
}

// members samples each range at an odd number of points, ends included. The nominal case is the middle one.
func (ph Physics) members(points int) []member {
	members := []member{{ph.Nominal(), 1}}
	spread := func(width float64, shift func(m *member, by float64)) {
		if width == 0 {
			return
		}
		var spread []member
		for _, centre := range members {
			for i := range points {
				m := centre
				shift(&m, width*(2*float64(i)/float64(points-1)-1))
				m.weight /= float64(points - 1)
				if i == 0 || i == points-1 {
					m.weight /= 2
				}
				spread = append(spread, m)
			}
		}
		members = spread
	}
	spread(ph.OmegaRange, func(m *member, by float64) { m.Omega += by })
	spread(ph.DepthError, func(m *member, by float64) { m.Depth *= 1 + by })
	return members
}

// combine is the mean or the worst of value over the members.
func (ph Physics) combine(members []member, value func(i int) float64) float64 {
	var total float64
	for i, m := range members {
		switch v := value(i); {
		case ph.Over != Worst:
			total += m.weight * v
		case i == 0 || v < total:
			total = v
		}
	}
	return total
}
