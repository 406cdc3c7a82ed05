package task

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
)

// A survey scores one protocol over a problem's ranges.
type survey struct {
	protocol lattice.Protocol
	problem  Problem
	points   [2]int // of the first ensemble, along each range
	samples  map[Place]*sample
	worst    []Figure // the least of each figure so far
}

// A sample is the converged score of one case.
type sample struct {
	figures []Figure
	signals map[int]float64 // a sensor's, if its objective is the sum of their squares
}

// The most cases in an ensemble, and in all.
const maxEnsemble, maxSamples = 5000, 20_000

var errTooWide = input.Errorf("%w over %d cases: narrow env.omega_range or env.depth_error",
	ErrNotConverged, maxEnsemble)

// newSurvey returns nil if there are no ranges.
func newSurvey(protocol lattice.Protocol, p Problem) (*survey, error) {
	s := &survey{protocol: protocol, problem: p, points: [2]int{17, 17}, samples: map[Place]*sample{}}
	switch {
	case p.OmegaRange == 0 && p.DepthError == 0:
		return nil, nil
	case p.OmegaRange == 0:
		s.points[0] = 1
	case p.DepthError == 0:
		s.points[1] = 1
	default:
		s.points = [2]int{9, 9}
	}
	for s.points[0] < p.omegaCases()/2 {
		s.points[0] = 2*s.points[0] - 1
	}
	if second := doubled(s.points); second[0]*second[1] > maxEnsemble {
		return nil, errTooWide
	}
	return s, nil
}

func doubled(points [2]int) [2]int { return [2]int{2*points[0] - 1, 2*points[1] - 1} }

// figures doubles the ensemble until the objective settles.
func (s *survey) figures(ctx context.Context) ([]Figure, error) {
	coarser := math.NaN()
	for points := s.points; points[0]*points[1] <= maxEnsemble; points = doubled(points) {
		e := s.problem.ensemble(points)
		if err := s.score(ctx, e.places); err != nil {
			return nil, err
		}
		figures := s.mean(e)
		if e.worst {
			if err := s.descend(ctx, cells(e.places, points)); err != nil {
				return nil, err
			}
			figures = s.worst
		}
		if math.Abs(figures[0].Value-coarser) <= tolerance(figures) {
			return figures, nil
		}
		coarser = figures[0].Value
	}
	return nil, errTooWide
}

// tolerance is the objective's. One that is a very small share of the other figures need not be known so closely.
func tolerance(figures []Figure) float64 {
	if figures[0].Tolerance > 0 {
		return figures[0].Tolerance
	}
	return figures[0].tolerance() + 1e-5*largest(figures)
}

func (s *survey) mean(e ensemble) []Figure {
	mean := make([]Figure, len(s.worst))
	for k, figure := range s.worst {
		mean[k] = Figure{Key: figure.Key, Name: figure.Name, Unit: figure.Unit}
		for i, x := range e.places {
			mean[k].Value += e.weights[i] * s.samples[x].figures[k].Value
			mean[k].Tolerance += e.weights[i] * s.samples[x].figures[k].Tolerance
		}
	}
	return mean
}

// score samples each of the places that has no sample yet.
func (s *survey) score(ctx context.Context, places []Place) error {
	var fresh []Place
	for _, x := range places {
		if _, known := s.samples[x]; !known {
			s.samples[x], fresh = nil, append(fresh, x)
		}
	}
	if len(s.samples) > maxSamples {
		return errTooWide
	}
	samples, err := parallel.Map(ctx, fresh, func(x Place) (*sample, error) { return s.sample(ctx, x) })
	if err != nil {
		return err
	}
	for i, found := range samples {
		s.samples[fresh[i]] = found
		if s.worst == nil {
			s.worst = slices.Clone(found.figures)
		}
		for k, figure := range found.figures {
			if figure.Value < s.worst[k].Value {
				s.worst[k] = figure
			}
		}
	}
	return nil
}

func (s *survey) sample(ctx context.Context, x Place) (*sample, error) {
	p := s.problem
	p.Apparatus = p.at(x)
	result, err := converge(ctx, s.protocol, p)
	if err != nil {
		return nil, fmt.Errorf("at depth %g and Ω = %g: %w", p.Depth, p.Omega, err)
	}
	found := &sample{figures: result.Figures}
	if sensor := p.Sensor(); sensor != nil {
		found.signals = sensor.signals(result.Wave)
	}
	return found, nil
}

// A cell is a rectangle of the ranges, or a line, whose corners have samples.
type cell struct {
	low, high Place
	bound     float64 // under which the objective is not expected to fall within it
}

// cells returns those between the places of an ensemble.
func cells(places []Place, points [2]int) (all []cell) {
	for i := range max(1, points[0]-1) {
		for j := range max(1, points[1]-1) {
			opposite := min(i+1, points[0]-1)*points[1] + min(j+1, points[1]-1)
			all = append(all, cell{low: places[i*points[1]+j], high: places[opposite]})
		}
	}
	return all
}

// corners lists them so that the neighbour along an axis differs in that bit of the index.
func (c cell) corners() []Place {
	return []Place{c.low, {c.high[0], c.low[1]}, {c.low[0], c.high[1]}, c.high}
}

// descend looks for the worst case by branch and bound: it halves the cells that may hide a worse one, lowest first.
func (s *survey) descend(ctx context.Context, fresh []cell) error {
	const batch, smallest = 8, 1e-8
	var open []cell
	for {
		for _, c := range fresh {
			c.bound = s.bound(c)
			open = append(open, c)
		}
		limit := s.worst[0].Value - tolerance(s.worst)
		open = slices.DeleteFunc(open, func(c cell) bool { return c.bound >= limit })
		if len(open) == 0 {
			return nil
		}
		slices.SortStableFunc(open, func(a, b cell) int { return cmp.Compare(a.bound, b.bound) })
		chosen := open[:min(batch, len(open))]
		open, fresh = open[len(chosen):], nil
		var corners []Place
		for _, c := range chosen {
			axis := s.steepest(c)
			if c.high[axis]-c.low[axis] < smallest {
				continue // an order that goes quite dark changes its sign without a dip
			}
			lower, upper := c, c
			lower.high[axis] = (c.low[axis] + c.high[axis]) / 2
			upper.low[axis] = lower.high[axis]
			fresh, corners = append(fresh, lower, upper), append(corners, upper.corners()...)
		}
		if err := s.score(ctx, corners); err != nil {
			return err
		}
	}
}

// bound allows for two things. Where an order's ∂P changes sign, its share of the information drops out, and the
// darker the order is there, the narrower is that dip. And the rest may sag between the corners by half its spread.
func (s *survey) bound(c cell) float64 {
	var signals [4]map[int]float64
	var rest [4]float64
	for i, x := range c.corners() {
		signals[i], rest[i] = s.samples[x].signals, s.samples[x].figures[0].Value
	}
	for order := -maxReach; order <= maxReach && signals[0] != nil; order++ {
		at := [4]float64{signals[0][order], signals[1][order], signals[2][order], signals[3][order]}
		if slices.Min(at[:]) < 0 && slices.Max(at[:]) > 0 {
			for i, signal := range at {
				rest[i] -= signal * signal
			}
		}
	}
	least := slices.Min(rest[:])
	return max(0, least-(slices.Max(rest[:])-least)/2)
}

// steepest returns the axis along which a cell's samples differ more. Where they are alike, it is the longer one.
func (s *survey) steepest(c cell) int {
	var change [2]float64
	corners := c.corners()
	for axis := range change {
		for i, x := range corners {
			a, b := s.samples[x], s.samples[corners[i^(1<<axis)]]
			change[axis] += math.Abs(a.figures[0].Value - b.figures[0].Value)
			for order := -maxReach; order <= maxReach && a.signals != nil; order++ {
				step := a.signals[order] - b.signals[order]
				change[axis] += step * step
			}
		}
		change[axis] *= math.Sqrt(math.Sqrt(c.high[axis] - c.low[axis]))
	}
	if change[1] > change[0] {
		return 1
	}
	return 0
}
