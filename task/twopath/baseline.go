package twopath

import (
	"context"
	"math"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// baselineRate is the largest |φ̇| of a baseline: that of the registered sensors.
const baselineRate = 16

// Mirrors returns how many a problem's two-path interferometer has, or 0 if there is none.
func Mirrors(p task.Problem) int {
	if sensor := p.Sensor(); sensor != nil {
		return sensor.Mirrors
	}
	return 0
}

// Protocol returns the interferometer for a sensor's apparatus, duration, read-out and working point, with that many
// mirrors, to be played on a time grid.
func Protocol(ctx context.Context, p task.Problem, mirrors int, times lattice.TimeGrid) (lattice.Protocol, error) {
	s, err := newScan(ctx, p, mirrors, times)
	if err != nil {
		return lattice.Protocol{}, err
	}
	s.try(ctx, p.WorkingPoint(), s.variants...)
	return s.protocol, ctx.Err()
}

// Baseline returns the score of a sensor's two-path interferometer, under the same conditions, at whichever working
// point within one fringe about the problem's is best. If there is none, the error wraps [ErrNone] or [ErrNoRoom].
func Baseline(ctx context.Context, p task.Problem) (*task.Result, error) {
	times := lattice.TimeGrid{Steps: lattice.EvenSteps(p.Duration, step), Rate: baselineRate}
	s, err := newScan(ctx, p, Mirrors(p), times)
	if err != nil {
		return nil, err
	}
	const samples, halvings = 12, 4
	s.try(ctx, p.WorkingPoint(), s.variants...)
	spacing := s.fringe(ctx) / samples
	for i := 1.0; i <= samples/2; i++ {
		s.try(ctx, p.WorkingPoint()-i*spacing, s.protocol)
		s.try(ctx, p.WorkingPoint()+i*spacing, s.protocol)
	}
	if s.workingPoint != p.WorkingPoint() {
		s.try(ctx, s.workingPoint, s.variants...)
	}
	for range halvings {
		centre := s.workingPoint
		spacing /= 2
		s.try(ctx, centre-spacing, s.protocol)
		s.try(ctx, centre+spacing, s.protocol)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return task.Score(ctx, s.protocol, p.At(s.workingPoint).Brief())
}

// A scan keeps the best of the protocols and working points that it has tried.
type scan struct {
	problem task.Problem
	times   lattice.TimeGrid
	grid    task.Grid

	// Atoms that a splitter leaves behind rejoin the arms with a phase that turns once in about six steps of waiting.
	// The tuning has made use of that phase, so these have the longest waits, and ones up to five steps shorter.
	variants []lattice.Protocol

	highest, workingPoint float64
	protocol              lattice.Protocol
}

func newScan(ctx context.Context, p task.Problem, mirrors int, times lattice.TimeGrid) (*scan, error) {
	steps, err := Steps(p.Duration, mirrors)
	if err != nil {
		return nil, err
	}
	if times.Steps == lattice.EvenSteps(p.Duration, step) {
		steps = times.Steps // resampling would blur the components
	}
	purpose := Purpose{Depth: p.Depth, SigmaP: p.SigmaP, Bandwidth: p.Bandwidth, Rate: times.Rate, Loop: mirrors > 1}
	d, err := For(ctx, purpose)
	if err != nil {
		return nil, err
	}
	sequence := d.Closed
	if p.Sensor().Readout.Resolved() {
		sequence = d.Resolved
	}
	s := &scan{problem: p, times: purpose.times(steps), grid: purpose.grid(p, steps), highest: -1}
	s.times.Step = p.Duration / float64(steps)
	longest := longestWait(steps, mirrors)
	for wait := longest; wait >= max(0, longest-5); wait-- {
		s.variants = append(s.variants, lattice.FromRates(sequence.rates(layout{steps, mirrors, wait}), s.times.Step))
	}
	if len(p.Sensor().Nuisances) > 0 || p.Trap != 0 {
		l := layout{steps, mirrors, longest}
		refitted, err := d.refitted(ctx, p, s.times, l)
		if err != nil {
			return nil, err
		}
		s.variants = append(s.variants, lattice.FromRates(refitted.rates(l), s.times.Step))
	}
	if p.OmegaRange == 0 {
		s.grid.Cases = 3 // two paths vary smoothly with the depth
	} else if p.DepthError > 0 {
		s.grid.Cases = 9 // as there are that many squared
	}
	return s, nil
}

func (s *scan) try(ctx context.Context, workingPoint float64, protocols ...lattice.Protocol) {
	limits := s.problem.Sensor().Parameter.Quantity()
	workingPoint = max(limits.Low, min(limits.High, workingPoint))
	values, _ := parallel.Map(ctx, protocols, func(protocol lattice.Protocol) (float64, error) {
		return task.Estimate(ctx, protocol, s.problem.At(workingPoint), s.grid) // the caller sees ctx's error
	})
	for i, value := range values {
		if value > s.highest {
			s.highest, s.workingPoint, s.protocol = value, workingPoint, protocols[i]
		}
	}
}

// fringe is the period of an interferometer: the quantum information of two paths is the square of their phase's slope.
func (s *scan) fringe(ctx context.Context) float64 {
	sensor, p := s.problem.Sensor(), s.problem.Nominal().Alone()
	p.Task = quantum{p.Task}
	information, _ := task.Estimate(ctx, s.variants[0], p, s.grid) // the caller sees ctx's error
	slope := sensor.Scale * math.Sqrt(max(0, information))
	return min(2*math.Pi/slope, 10*sensor.Fringe) // without a lattice, nothing is split
}

// quantum is a sensor whose objective is its quantum information.
type quantum struct{ task.Task }

func (quantum) Value(final *lattice.Wave, _ *lattice.Costate) float64 { return final.Quantum(0, 0) }
