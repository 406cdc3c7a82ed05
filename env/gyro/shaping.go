package gyro

import "github.com/gyrogym/gyrogym/lattice"

// A Blend says between which shares of an episode a potential turns from quantum to classical information.
type Blend struct{ From, To float64 }

// Shaping is the blend of the shaped reward.
var Shaping = Blend{From: 0.4, To: 0.72}

// At returns the potential at a tick of an episode of that many steps.
func (b Blend) At(tick, steps int) lattice.Potential {
	progress := (float64(tick)/float64(steps) - b.From) / (b.To - b.From)
	return lattice.Potential{Classical: max(0, min(1, progress)), Horizon: steps}
}
