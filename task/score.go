package task

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
)

// A Result is a converged score.
type Result struct {
	Experiment               // on the grid that the nominal case converged on
	Figures    []Figure      // the task's; if the problem has ranges, each is the mean or the worst over them
	Wave       *lattice.Wave // the final state of the nominal case
}

// Value is the objective.
func (r *Result) Value() float64 { return r.Figures[0].Value }

// Figure returns the value of the figure with that key, or NaN if there is none.
func (r *Result) Figure(key string) float64 {
	if i := slices.IndexFunc(r.Figures, func(f Figure) bool { return f.Key == key }); i >= 0 {
		return r.Figures[i].Value
	}
	return math.NaN()
}

// ErrNotConverged is wrapped by the error of a protocol that the largest grid cannot score.
var ErrNotConverged = errors.New("the score does not converge")

// The largest grid.
const (
	maxPoints = 1 << 14
	maxReach  = 64
	maxKicked = 1 << 30 // amplitudes, times the kicks of a trap or a mean field
)

// Score returns the figures of a protocol of the problem's duration, in float64. It refines its grid until twice the
// quasimomenta, four more orders and a shorter time step change no figure by 0.1%, and samples the ranges likewise.
// Under a trap or a mean field it also widens the quasimomenta until they hold the atoms, and kicks more often.
func Score(ctx context.Context, protocol lattice.Protocol, p Problem) (*Result, error) {
	if _, err := protocol.Check(); err != nil {
		return nil, err
	}
	if !SameDuration(protocol.Duration(), p.Duration) {
		return nil, input.Errorf("the protocol lasts %g, but env.duration is %g", protocol.Duration(), p.Duration)
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	corners := protocol
	if !p.Coupled() { // whose kicks keep time with the rows
		corners = shortened(protocol, 1e-9)
	}
	ranges, err := newSurvey(corners, p)
	if err != nil {
		return nil, err
	}
	result, err := converge(ctx, corners, p)
	if err != nil {
		return nil, err
	}
	if ranges != nil {
		result.Figures, err = ranges.figures(ctx, result)
	}
	result.Protocol = protocol
	return result, err
}

// SameDuration reports whether two durations differ only as a unit's rounding makes them.
func SameDuration(a, b float64) bool { return math.Abs(a-b) <= 1e-4*b }

// addedReach is what a refinement adds on either side of the orders.
const addedReach = 2

// converge scores the nominal case.
func converge(ctx context.Context, protocol lattice.Protocol, p Problem) (*Result, error) {
	const span, spreadPerTime = 5.5, 44
	e := Experiment{Problem: p, Protocol: protocol}
	grid := &e.Grid
	*grid = lattice.Grid{Points: 32, Span: span, Reach: 7 + int(math.Sqrt(p.Depth)), Interpolation: 32}
	for grid.Points < lattice.PointsFor(p.SigmaP, span, spreadPerTime*p.Duration) {
		grid.Points *= 2
	}
	if p.Coupled() {
		grid.Widen() // the atoms are pushed to other quasimomenta
	}
	single := p.brief() && grid.Points >= 512 // a long baseline
	var coarser []Figure
	for refinements := 0; grid.Points <= maxPoints; {
		*grid = grid.For(p.Apparatus, protocol)
		if grid.Reach > maxReach {
			return nil, input.Errorf("%w: momentum leaves the largest basis, of ±%d orders", ErrNotConverged, maxReach)
		}
		kicked := float64(grid.Points*(2*grid.Reach+1)) * p.Duration / grid.Interval
		if coarser == nil {
			kicked *= 3 // a finer grid is still to come
		}
		if p.Coupled() && kicked > maxKicked {
			return nil, input.Errorf("%w on the largest position grid: the protocol is too long for this env.trap "+
				"or env.mean_field", ErrNotConverged)
		}
		e.setReach(grid.Reach)
		grid.Stride, grid.Single = 0, false
		if refinements < 2 { // past that, these short cuts may be what keeps the figures apart
			grid.Stride, grid.Single = 4*grid.Step, single
		}
		w, err := e.Simulation().Final(ctx)
		if err != nil {
			return nil, err
		}
		populations := w.Populations()
		if lost := 1 - floats.Sum(populations) + populations[0] + populations[2*w.Reach]; lost > 1e-4 {
			more := 4
			if lost > 0.5 { // the atoms may go much further
				more = max(more, min(grid.Reach, maxReach-addedReach-grid.Reach))
			}
			grid.Reach += more
			continue
		}
		if p.Coupled() && w.Outermost() > 1e-4 {
			grid.Widen()
			continue
		}
		figures := p.Task.Figures(w)
		if len(figures) == 0 || math.IsNaN(figures[0].Value) {
			return nil, fmt.Errorf("the task %s gave no objective among its figures, %v", p.Name, figures)
		}
		if coarser != nil && agree(figures, coarser) {
			grid.Stride, grid.Single = 0, false
			return &Result{e, figures, w}, nil
		}
		refinements++
		coarser = figures
		grid.Points, grid.Reach, grid.Interval = 2*grid.Points, grid.Reach+addedReach, grid.Interval*3/4
	}
	return nil, input.Errorf("%w on %d quasimomenta: the protocol is too long for this env.sigma_p",
		ErrNotConverged, maxPoints)
}
