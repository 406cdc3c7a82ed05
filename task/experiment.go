package task

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
)

// An Experiment is a protocol in a problem's nominal case, on a grid where its score has converged.
// A copy with another apparatus shows what that change does.
type Experiment struct {
	Problem
	Protocol lattice.Protocol
	Grid     lattice.Grid
}

// NewExperiment scores the protocol to find its grid.
func NewExperiment(ctx context.Context, protocol lattice.Protocol, p Problem) (Experiment, error) {
	result, err := Score(ctx, protocol, p.Nominal())
	if err != nil {
		return Experiment{}, err
	}
	return result.Halved(), nil
}

// Halved returns a result's nominal case on half of its quasimomenta, with which its score agreed.
func (e Experiment) Halved() Experiment {
	e.Problem = e.Nominal()
	e.SetPoints(e.Grid.Points / 2)
	e.Grid.Interval *= 2
	return e
}

// Coarser is [Experiment.Halved] with the orders and the time step that the score agreed with, too.
func (e Experiment) Coarser() Experiment {
	e = e.Halved()
	e.setReach(e.Grid.Reach - addedReach)
	return e
}

// setReach also sets the time step, which the higher orders need shorter.
func (e *Experiment) setReach(reach int) {
	const stepAtReach10 = 0.0625
	e.Grid.Reach, e.Grid.Step = reach, stepAtReach10*min(1, 10/float64(reach))
	if e.SigmaP == 0 {
		e.Grid.Step /= 2 // its errors do not average out over q, and it is cheap
	}
}

// SetPoints takes at least that many quasimomenta, in a count that suits the kernels and the Fourier transform.
func (e *Experiment) SetPoints(points int) {
	e.Grid.Points = smooth(points)
	e.Grid.Interpolation = 8
	for e.Grid.Points*e.Grid.Interpolation < 4096 {
		e.Grid.Interpolation *= 2
	}
}

func smooth(n int) int {
	for power := 16; ; power *= 2 {
		for _, factor := range []int{4, 5, 6} {
			if factor*power >= n {
				return factor * power
			}
		}
	}
}

// Simulation returns the experiment's dynamics.
func (e Experiment) Simulation() lattice.Simulation {
	return lattice.Simulation{Apparatus: e.Apparatus, Start: e.Task.Start(), Protocol: e.Protocol, Grid: e.Grid}
}

// At returns a sensor's experiment at another working point.
func (e Experiment) At(workingPoint float64) Experiment {
	e.Problem = e.Problem.At(workingPoint)
	return e
}

var errLeavesBasis = errors.New("momentum leaves the basis that suits the working point")

// Final returns the wave at the end, or an error if the basis has lost atoms.
func (e Experiment) Final(ctx context.Context) (*lattice.Wave, error) {
	w, err := e.Simulation().Final(ctx)
	if err == nil && floats.Sum(w.Populations()) < 1-1e-3 {
		return nil, input.Errorf("at Ω = %g, a = %g and depth %g, %w, of ±%d orders",
			e.Omega, e.Acceleration, e.Depth, errLeavesBasis, w.Reach)
	}
	return w, err
}

// Widened returns the wave at the end of a changed experiment, on enough orders and quasimomenta to hold its atoms.
func (e Experiment) Widened(ctx context.Context) (*lattice.Wave, error) {
	for {
		w, err := e.Final(ctx)
		switch {
		case errors.Is(err, errLeavesBasis) && e.Grid.Reach < maxReach:
			e.setReach(e.Grid.Reach + addedReach)
		case err == nil && e.Coupled() && w.Outermost() >= 1e-3 && e.Grid.Points < maxPoints:
			e.Grid.Widen()
		default:
			return w, err
		}
	}
}

// Value returns the objective. A changed experiment may need a larger basis, and gets it.
func (e Experiment) Value(ctx context.Context) (float64, error) {
	w, err := e.Widened(ctx)
	if err != nil {
		return 0, err
	}
	return e.Task.Value(w, nil), nil
}

// Converged returns the objective on a grid of its own.
func (e Experiment) Converged(ctx context.Context) (float64, error) {
	result, err := converge(ctx, e.Protocol, e.Problem)
	if err != nil {
		return 0, err
	}
	return result.Value(), nil
}

// plotTolerance is the share by which a plot's figures may be off: less than the width of its lines.
const plotTolerance = 4e-3

// Coarsened returns the experiment on a smaller grid, for plots that take hundreds of simulations. It shrinks a long
// protocol and each side of the grid for as long as the figures agree, and then leaves room for a plot's changes.
func (e Experiment) Coarsened(ctx context.Context) (Experiment, error) {
	full := e.Grid
	want, err := e.fingerprint(ctx)
	if err != nil {
		return e, err
	}
	// shrink repeats a change for as long as it applies, and keeps the figures.
	shrink := func(change func(trial *Experiment) bool) {
		for trial := e; change(&trial); e = trial {
			if got, err := trial.fingerprint(ctx); err != nil || !agree(want, got) {
				return
			}
		}
	}
	shrink(func(t *Experiment) bool {
		t.Grid.Single = true
		return !e.Grid.Single && e.SigmaP > 0
	})
	rows := e.Protocol
	for _, tolerance := range []float64{1e-9, 1e-3, 4e-3, 3e-2} {
		shrink(func(t *Experiment) bool {
			before := len(t.Protocol.Times)
			t.Protocol = shortened(rows, tolerance)
			return 2*len(t.Protocol.Times) < before
		})
	}
	shrink(func(t *Experiment) bool {
		t.Grid.Reach -= 1 + t.Grid.Reach/12
		return t.Grid.Reach >= 5
	})
	e.Grid.Reach = min(e.Grid.Reach+1, full.Reach)
	if e.SigmaP == 0 {
		return e, ctx.Err() // it has one q, over which no error of the time step averages out
	}
	if e.Coupled() {
		return e, ctx.Err() // its quasimomenta can only be halved, and have been
	}
	shrink(func(t *Experiment) bool {
		t.Grid.Span--
		t.SetPoints(t.Grid.Points * 5 / 8)
		return t.Grid.Span >= 4.5
	})
	shrink(func(t *Experiment) bool {
		t.Grid.Step = min(2*t.Grid.Step, 0.0625)
		return t.Grid.Step > e.Grid.Step
	})
	shrink(func(t *Experiment) bool {
		t.SetPoints(t.Grid.Points * 3 / 4)
		return t.Grid.Points > 64 && t.Grid.Points < e.Grid.Points
	})
	e.SetPoints(min(e.Grid.Points*9/8, full.Points))
	shrink(func(t *Experiment) bool {
		t.Grid.Interpolation /= 2
		return t.Grid.Interpolation >= 4
	})
	return e, ctx.Err()
}

// fingerprint is what a smaller grid must keep: the atoms, the objective, and the finest detail that a sensor has.
func (e Experiment) fingerprint(ctx context.Context) ([]Figure, error) {
	w, err := e.Simulation().Final(ctx)
	if err != nil {
		return nil, err
	}
	figures := []Figure{{Value: floats.Sum(w.Populations())}, {Value: e.Task.Value(w, nil)}}
	if s := e.Sensor(); s != nil && !s.Readout.Resolved() {
		figures = append(figures, Figure{Value: fisher(w, lattice.Readout{}, Smoothing{}, nil)})
	}
	for i := range figures[1:] {
		figures[i+1].Tolerance = plotTolerance * math.Abs(figures[i+1].Value)
	}
	return figures, nil
}

// shortened is [Straightened] where that is worth the uneven steps: for a waveform.
func shortened(p lattice.Protocol, tolerance float64) lattice.Protocol {
	const longest = 1.0 / 64 // of the rows of a waveform, on average
	if len(p.Times) <= 2000 || p.Duration() > longest*float64(len(p.Times)) {
		return p
	}
	if straight := Straightened(p, tolerance); 2*len(straight.Times) < len(p.Times) {
		return straight
	}
	return p
}

// Straightened drops the points that lie within a tolerance of a line between others, as most of a waveform's do.
func Straightened(p lattice.Protocol, tolerance float64) lattice.Protocol {
	var kept lattice.Protocol
	keep := func(i int) {
		kept.Times, kept.Phases = append(kept.Times, p.Times[i]), append(kept.Phases, p.Phases[i])
	}
	keep(0)
	anchor, low, high := 0, math.Inf(-1), math.Inf(1) // the slopes from the anchor that pass all the points since
	for i := 1; i < len(p.Times); i++ {
		if slope := (p.Phases[i] - p.Phases[anchor]) / (p.Times[i] - p.Times[anchor]); slope < low || slope > high {
			anchor, low, high = i-1, math.Inf(-1), math.Inf(1)
			keep(anchor)
		}
		rise, run := p.Phases[i]-p.Phases[anchor], p.Times[i]-p.Times[anchor]
		low, high = max(low, (rise-tolerance)/run), min(high, (rise+tolerance)/run)
	}
	keep(len(p.Times) - 1)
	return kept
}
