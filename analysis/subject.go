package analysis

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
)

// A subject is a protocol under study, at one Ω and depth, on a grid where its score has converged.
type subject struct {
	name string
	lattice.Simulation
}

func newSubject(name string, p lattice.Protocol, ph lattice.Physics) (subject, error) {
	result, err := lattice.Score(p, ph.Nominal())
	if err != nil {
		return subject{}, err
	}
	grid := result.Grid
	grid.Points /= 2 // the score agreed with this grid's
	return subject{name, lattice.Simulation{Physics: ph.Nominal(), Protocol: p, Grid: grid}}, nil
}

// lean returns the subject on a smaller grid, for plots that take hundreds of simulations. It shrinks a long protocol and
// each side of the grid for as long as the figures stay within 0.1%, and then leaves room for a plot's changes.
func (s subject) lean() subject {
	figures := func(s subject) []float64 {
		w := s.Final()
		return []float64{outcomes(w, s.Physics).Fisher(), outcomes(w, lattice.Physics{Readout: lattice.Momentum}).Fisher(), floats.Sum(w.Populations())}
	}
	full, want := s.Grid, figures(s)
	agrees := func(trial subject) bool {
		return floats.EqualFunc(figures(trial), want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-3*b })
	}
	for _, tolerance := range []float64{1e-9, 1e-3, 4e-3, 3e-2} {
		trial := s
		if trial.Protocol = straightened(s.Protocol, tolerance); 2*len(trial.Protocol.Times) < len(s.Protocol.Times) && len(s.Protocol.Times) > 2000 && agrees(trial) {
			s = trial
		}
	}
	shrink := func(change func(g *lattice.Grid) bool) {
		for trial := s; change(&trial.Grid) && agrees(trial); {
			s = trial
		}
	}
	shrink(func(g *lattice.Grid) bool { g.Reach -= 1 + g.Reach/12; return g.Reach >= 5 })
	s.Grid.Reach = min(s.Grid.Reach+1, full.Reach)
	if s.Physics.SigmaP == 0 {
		return s // it has one q, over which no error of the time step averages out
	}
	shrink(func(g *lattice.Grid) bool {
		g.Span, g.Points = g.Span-1, smooth(g.Points*5/8)
		return g.Span >= 4.5
	})
	shrink(func(g *lattice.Grid) bool { g.Step = min(2*g.Step, 0.0625); return g.Step > s.Grid.Step })
	shrink(func(g *lattice.Grid) bool { g.Points = smooth(g.Points * 3 / 4); return g.Points > 64 })
	s.Grid.Points = min(smooth(s.Grid.Points*9/8), full.Points)
	return s
}

// straightened drops the points that lie within a tolerance of a line between others, as most of a waveform's do.
func straightened(p lattice.Protocol, tolerance float64) lattice.Protocol {
	kept := lattice.Protocol{Times: []float64{0}, Phases: []float64{p.Phases[0]}}
	anchor, low, high := 0, math.Inf(-1), math.Inf(1) // the slopes from the anchor that pass all the points since
	for i := 1; i < len(p.Times); i++ {
		if slope := (p.Phases[i] - p.Phases[anchor]) / (p.Times[i] - p.Times[anchor]); slope < low || slope > high {
			anchor, low, high = i-1, math.Inf(-1), math.Inf(1)
			kept.Times, kept.Phases = append(kept.Times, p.Times[anchor]), append(kept.Phases, p.Phases[anchor])
		}
		rise, run := p.Phases[i]-p.Phases[anchor], p.Times[i]-p.Times[anchor]
		low, high = max(low, (rise-tolerance)/run), min(high, (rise+tolerance)/run)
	}
	return lattice.Protocol{Times: append(kept.Times, p.Duration()), Phases: append(kept.Phases, p.Phases[len(p.Phases)-1])}
}

// smooth returns a count of points, from n on, that suits the kernels and the Fourier transform.
func smooth(n int) int {
	for power := 16; ; power *= 2 {
		for _, factor := range []int{4, 5, 6} {
			if factor*power >= n {
				return factor * power
			}
		}
	}
}

func (s subject) at(omega float64) subject {
	s.Physics.Omega = omega
	return s
}

// fringe is the period in Ω of an ideal two-path interferometer on the subject's belt: the scale of its patterns.
func (s subject) fringe() float64 {
	belt := s.Physics.Belt(s.Protocol.Duration())
	return 2 * math.Pi / (4 * belt.Swept(belt.Duration))
}

// final returns the wave at the end, or an error if the basis has lost atoms.
func (s subject) final() (*lattice.Wave, error) {
	w := s.Final()
	if lost := 1 - floats.Sum(w.Populations()); lost > 1e-3 {
		return nil, input.Errorf("at Ω = %g, momentum leaves the basis of ±%d orders that suits the working point", s.Physics.Omega, w.Reach)
	}
	return w, nil
}

// refinement is the factor by which a wave's grid must be refined to show detail of the given size in momentum.
// Detail of size 0 is what ideal resolution sees.
func refinement(w *lattice.Wave, detail float64) int {
	factor := 1
	if detail == 0 { // (∂P)²/P has spikes where P nearly vanishes
		for factor < 8 || len(w.Q)*factor < 4096 {
			factor *= 2
		}
		return factor
	}
	for len(w.Q) > 1 && w.Q[1]-w.Q[0] > float64(factor)*detail/2 {
		factor *= 2
	}
	return factor
}

// outcomes is the distribution of a measurement under the read-out of ph.
func outcomes(w *lattice.Wave, ph lattice.Physics) *lattice.Outcomes {
	if ph.Resolution == 0 && ph.Readout == lattice.Orders {
		return w.Measure(ph)
	}
	return w.Refine(refinement(w, ph.Resolution)).Measure(ph)
}

// fisher is the information under the subject's own read-out. A changed subject may need a finer grid, and gets it.
func (s subject) fisher() (float64, error) {
	if w, err := s.final(); err == nil {
		return outcomes(w, s.Physics).Fisher(), nil
	}
	return s.converged()
}

func (s subject) converged() (float64, error) {
	result, err := lattice.Score(s.Protocol, s.Physics)
	if err != nil {
		return 0, err
	}
	return result.Fisher, nil
}

// mapOver returns f of each value, computed on all cores.
func mapOver[V, T any](ctx context.Context, values []V, f func(value V) (T, error)) ([]T, error) {
	results, errs := make([]T, len(values)), make([]error, len(values))
	parallel.For(len(values), func(_, i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			results[i], errs[i] = f(values[i])
		}
	})
	return results, cmp.Or(errs...)
}

func evenly(n int, low, high float64) []float64 { return floats.Span(make([]float64, n), low, high) }

func geometrically(n int, low, high float64) []float64 {
	return floats.LogSpan(make([]float64, n), low, high)
}
