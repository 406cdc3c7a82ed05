package twopath

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/gyrogym/gyrogym/internal/designs"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// A refit is a design's components, tuned further on one problem. What a nuisance leaves of the information depends
// on the phases of the stray atoms, so components that were tuned at another duration can lose half of it.
type refit struct {
	Digest string `json:"digest"` // of the problem
	Sequence
}

// A misfit is a problem that its design was not tuned for.
type misfit struct {
	problem task.Problem
	design  Design
	times   lattice.TimeGrid
	layout
	digest string // of all that
}

var refits = &designs.Library[misfit, refit]{
	Stored:   []byte("{}"),
	FileName: func(m misfit) string { return "two-path-refit-1_" + m.digest + ".json" },
	Optimise: func(ctx context.Context, m misfit, _ []refit) (refit, error) { return m.tune(ctx) },
}

// refitted returns the components for the problem's order populations, whichever read-out is being shown.
func (d Design) refitted(ctx context.Context, p task.Problem, times lattice.TimeGrid, l layout) (Sequence, error) {
	p, err := p.With(settings.Values{"mean_field": 0})
	if err != nil {
		return Sequence{}, err
	}
	p = p.Under(p.Sensor().Readouts()[task.OrdersFisher])
	sum := sha256.Sum256(fmt.Append(nil, p.Name, settings.Of(p.Settings()), times, l, d.Closed))
	r, err := refits.For(ctx, misfit{p, d, times, l, fmt.Sprintf("%x", sum[:12])})
	return r.Sequence, err
}

func (r refit) Serves(m misfit) bool { return r.Digest == m.digest && r.whole(m.design.Loop) }

// tune does a bounded amount of work, and so takes fewer steps on a longer protocol.
func (m misfit) tune(ctx context.Context) (refit, error) {
	const iterations, work = 200, 30_000_000 // the work is in steps of one quasimomentum
	grid := m.design.grid(m.problem, m.steps)
	grid.Points /= 2 // the arms stay close, and a scan judges the result on its own grid
	grid.Cases = 3
	each := m.steps * max(grid.Points, 16)
	for _, spread := range []float64{m.problem.OmegaRange, m.problem.DepthError} {
		if spread > 0 {
			each *= grid.Cases
		}
	}
	if each > work/5 {
		return refit{m.digest, m.design.Closed}, nil
	}
	f := m.design.newTuning(task.NewObjective(m.problem, m.times, grid), m.layout)
	peak, err := m.design.climb(ctx, f, m.design.Closed.joined(), min(iterations, work/each))
	return refit{m.digest, split(peak.X)}, err
}
