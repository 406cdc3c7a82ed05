package twopath

import (
	"context"
	"math"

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

// Candidates returns the interferometers for a sensor's apparatus and duration, with that many mirrors and no |φ̇|
// above rate. The one that was tuned for its read-out comes first.
func Candidates(ctx context.Context, p task.Problem, mirrors int, times lattice.TimeGrid) ([]lattice.Protocol, error) {
	steps, err := Steps(p.Duration, mirrors)
	if err != nil {
		return nil, err
	}
	if times.Steps == lattice.EvenSteps(p.Duration, step) {
		steps = times.Steps // resampling would blur the components
	}
	rate := times.Rate
	d, err := For(ctx, Purpose{Depth: p.Depth, SigmaP: p.SigmaP, Bandwidth: p.Bandwidth, Rate: rate, Loop: mirrors > 1})
	if err != nil {
		return nil, err
	}
	sequences := []Sequence{d.Closed, d.Plain}
	if p.Sensor().Readout.Resolved() {
		sequences = []Sequence{d.Resolved, d.Plain}
	}
	protocols := make([]lattice.Protocol, len(sequences))
	for i, s := range sequences {
		protocols[i] = lattice.FromRates(s.rates(steps, mirrors), p.Duration/float64(steps))
	}
	return protocols, nil
}

// Baseline returns the score of a sensor's two-path interferometer, under the same conditions. It is the best of the
// [Candidates], at whichever working point within one fringe about the problem's is best for the read-out.
// If there is none, the error wraps [ErrNone] or [ErrNoRoom].
func Baseline(ctx context.Context, p task.Problem) (*task.Result, error) {
	steps := lattice.EvenSteps(p.Duration, step)
	times := lattice.TimeGrid{Steps: steps, Step: p.Duration / float64(steps), Rate: baselineRate}
	candidates, err := Candidates(ctx, p, Mirrors(p), times)
	if err != nil {
		return nil, err
	}
	s := scan{problem: p, times: times}
	s.grid, s.highest = Purpose{Rate: baselineRate}.grid(p, steps), -1
	if p.OmegaRange == 0 {
		s.grid.Cases = 3 // two paths vary smoothly with the depth
	} else if p.DepthError > 0 {
		s.grid.Cases = 9 // as there are that many squared
	}

	const samples, halvings = 12, 4
	spacing := s.fringe(candidates[len(candidates)-1]) / samples
	for i := -samples / 2; i <= samples/2 && ctx.Err() == nil; i++ {
		s.try(p.WorkingPoint()+float64(i)*spacing, candidates...)
	}
	for i := 0; i < halvings && ctx.Err() == nil; i++ {
		centre := s.workingPoint
		spacing /= 2
		s.try(centre-spacing, s.protocol)
		s.try(centre+spacing, s.protocol)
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

	highest, workingPoint float64
	protocol              lattice.Protocol
}

func (s *scan) try(workingPoint float64, protocols ...lattice.Protocol) {
	limits := s.problem.Sensor().Parameter.Quantity()
	workingPoint = max(limits.Low, min(limits.High, workingPoint))
	objective := task.NewObjective(s.problem.At(workingPoint), s.times, s.grid)
	for _, protocol := range protocols {
		if value := objective.Value(protocol.Rates(s.times.Steps)); value > s.highest {
			s.highest, s.workingPoint, s.protocol = value, workingPoint, protocol
		}
	}
}

// fringe is the period of an interferometer: the quantum information of two paths is the square of their phase's slope.
func (s *scan) fringe(protocol lattice.Protocol) float64 {
	sensor := s.problem.Sensor()
	objective := task.NewObjective(s.problem.Nominal().Alone(), s.times, s.grid)
	objective.Quantum = 1
	slope := sensor.Scale * math.Sqrt(max(0, objective.Value(protocol.Rates(s.times.Steps))))
	return min(2*math.Pi/slope, 10*sensor.Fringe) // without a lattice, nothing is split
}
