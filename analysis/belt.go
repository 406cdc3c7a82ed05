package analysis

import (
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/lattice"
)

// A BeltCheck sets the belt's acceleration beside the adiabatic bound of its lattice.
// All are values of |φ̈|, in ω_r².
type BeltCheck struct {
	Depth        float64 `json:"depth"`
	Acceleration float64 `json:"phase_acceleration"`
	Bound        float64 `json:"adiabatic_bound"` // for atoms at rest in the lattice
	EdgeBound    float64 `json:"zone_edge_bound"` // at the edge of the Brillouin zone, which they pass
}

// CheckBelt checks an apparatus's belt, as a lattice of the given depth. It returns nil if there is no belt.
func CheckBelt(a lattice.Apparatus, depth float64) *BeltCheck {
	if a.BeltSpeed == 0 {
		return nil
	}
	return &BeltCheck{depth, 2 * a.BeltAcceleration, adiabaticBound(depth, 0), adiabaticBound(depth, 1)}
}

// adiabaticBound is 1/Σ |⟨m|p|0⟩|/(2·(E_m − E_0)²), over the higher bands m. With no lattice it is 0.
func adiabaticBound(depth, q float64) float64 {
	const reach = 16
	if depth < 1e-6 {
		return 0
	}
	energies, states := lattice.Bands(depth, q, reach)
	sum := 0.0
	for m := 1; m < len(states); m++ {
		element, gap := 0.0, energies[m]-energies[0]
		for order, amplitude := range states[m] {
			element += amplitude * (q + 2*float64(order-reach)) * states[0][order]
		}
		sum += math.Abs(element) / (2 * gap * gap)
	}
	return 1 / sum
}

// Warning is empty if the acceleration is under a quarter of both bounds, or there is no belt.
func (b *BeltCheck) Warning() string {
	if b == nil {
		return ""
	}
	if bound := min(b.Bound, b.EdgeBound); b.Acceleration > bound/4 {
		return fmt.Sprintf("the belt is not adiabatic at depth %g: |φ̈| = %.4g is not well below %.4g, "+
			"so it will lose atoms, which --full-2d counts", b.Depth, b.Acceleration, bound)
	}
	return ""
}

func (b *BeltCheck) String() string {
	return fmt.Sprintf(
		"The belt has |φ̈| = %.4g; adiabaticity at depth %g needs it well below %.4g (%.4g at the zone's edge).",
		b.Acceleration, b.Depth, b.Bound, b.EdgeBound)
}
