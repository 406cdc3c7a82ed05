package task

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/gyrogym/gyrogym/internal/chebyshev"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
)

// A Sweep gives a sensor's final wave anywhere in a range of its parameter, well enough for a plot. The amplitudes are
// smooth in that parameter, so a few simulations stand for hundreds.
type Sweep struct {
	nodes chebyshev.Nodes
	waves []*lattice.Wave
}

// Sweep simulates more and more of the range, until the polynomial through its waves has settled.
func (e Experiment) Sweep(ctx context.Context, low, high float64) (*Sweep, error) {
	const tolerance, mostIntervals = 2e-3, 512
	known := map[float64]*lattice.Wave{}
	for intervals := 16; ; {
		s := &Sweep{nodes: chebyshev.New(intervals, low, high)}
		var err error
		s.waves, err = parallel.Map(ctx, s.nodes, func(value float64) (*lattice.Wave, error) {
			if w := known[value]; w != nil {
				return w, nil
			}
			return e.At(value).Final(ctx)
		})
		if errors.Is(err, errLeavesBasis) && e.Grid.Reach < maxReach {
			e.setReach(e.Grid.Reach + addedReach)
			clear(known)
			continue
		}
		if err != nil || intervals == mostIntervals || s.roughness() < tolerance {
			return s, err
		}
		for j, value := range s.nodes {
			known[value] = s.waves[j]
		}
		intervals *= 2
	}
}

// roughness estimates the error of the amplitudes, or of their derivative as a share of its size.
func (s *Sweep) roughness() (worst float64) {
	size := max(cmplxs.Norm(s.waves[0].D[0], 2), 1e-6)
	for _, weights := range s.nodes.Tail() {
		tail := lattice.Combine(weights, s.waves)
		worst = max(worst, cmplxs.Norm(tail.C, 2), cmplxs.Norm(tail.D[0], 2)/size)
	}
	return worst
}

// At returns the wave at a value. All are on one grid.
func (s *Sweep) At(value float64) *lattice.Wave {
	return lattice.Combine(s.nodes.Weights(value), s.waves)
}
