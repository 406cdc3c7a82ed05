package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
)

// A BeltCheck says how many atoms a belt keeps, which the one-dimensional model takes to be all.
type BeltCheck struct {
	Belt      belt.Belt `json:"-"`
	Kind      string    `json:"kind"`
	Depth     float64   `json:"depth"`
	Kept      float64   `json:"kept"`
	LeastKept float64   `json:"least_kept"` // at five depths across ± belt.DepthError

	// The ideal motion's |φ̈|, and the adiabatic bounds of the lattice, in ω_r².
	Acceleration float64 `json:"phase_acceleration"`
	Bound        float64 `json:"adiabatic_bound"` // for atoms at rest in the lattice
	EdgeBound    float64 `json:"zone_edge_bound"` // at the edge of the Brillouin zone, which they pass
}

// CheckBelt completes a belt for a problem, and carries atoms on it. It returns nil if the problem has none.
func CheckBelt(ctx context.Context, p task.Problem, b belt.Belt) (*BeltCheck, error) {
	if p.BeltSpeed == 0 {
		return nil, nil
	}
	b, err := b.For(ctx, p)
	if err != nil {
		return nil, err
	}
	kept, err := parallel.Map(ctx, []float64{0, -1, -0.5, 0.5, 1}, func(off float64) (float64, error) {
		other := b
		other.Depth *= 1 + off*belt.DepthError
		return other.Kept(ctx, p)
	})
	if err != nil {
		return nil, err
	}
	return &BeltCheck{
		Belt: b, Kind: b.Kind, Depth: b.Depth, Kept: kept[0], LeastKept: slices.Min(kept),
		Acceleration: 2 * p.BeltAcceleration, Bound: adiabaticBound(b.Depth, 0), EdgeBound: adiabaticBound(b.Depth, 1),
	}, nil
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

// Warning is empty if the belt loses under 1% of the atoms, or there is none.
func (b *BeltCheck) Warning() string {
	if b == nil || b.Kept >= 0.99 {
		return ""
	}
	remedy := "a greater --belt-depth, a lower env.belt_acceleration or fewer cycles would keep more"
	if b.Kind == belt.Plain {
		remedy = "--belt designed keeps more"
	}
	return fmt.Sprintf("the %s belt is not adiabatic at depth %g: it loses %.1f%% of the atoms, "+
		"which only --full-2d takes from the information; %s", b.Kind, b.Depth, 100*(1-b.Kept), remedy)
}

func (b *BeltCheck) String() string {
	if b.Kind == belt.Plain {
		return fmt.Sprintf("The plain belt loses %.1f%% of the atoms at depth %g, "+
			"and at worst %.1f%% within ±%g%% of it.\n"+
			"It has |φ̈| = %.4g; adiabaticity needs that well below %.4g (%.4g at the zone's edge), and no corners.",
			100*(1-b.Kept), b.Depth, 100*(1-b.LeastKept), 100*belt.DepthError, b.Acceleration, b.Bound, b.EdgeBound)
	}
	return fmt.Sprintf("The designed belt keeps %.1f%% of the atoms at depth %g, "+
		"and %.1f%% or more within ±%g%% of it.",
		100*b.Kept, b.Depth, math.Floor(1000*b.LeastKept)/10, 100*belt.DepthError)
}
