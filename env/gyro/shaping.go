package gyro

import "github.com/gyrogym/gyrogym/lattice"

// Shaping returns the potential of the shaped reward, at a tick of an episode of that many steps.
func Shaping(tick, steps int) lattice.Potential {
	from, to := 0.4, 0.72 // the shares of the episode between which it turns from quantum to classical information
	progress := (float64(tick)/float64(steps) - from) / (to - from)
	return lattice.Potential{Classical: max(0, min(1, progress)), Horizon: steps}
}
