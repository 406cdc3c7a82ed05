package task

import (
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
	worstAt  []Place  // and where that is

	// quick, if set, has the one grid that all the samples are taken on. Otherwise each converges by itself.
	quick *Experiment
}

// A sample is the score of one case.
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
		if p.SigmaP > 0 {
			s.points[1] = 9 // a packet's figures vary slowly
		}
		if p.SigmaP > 0 && p.brief() {
			s.points[1] = 5 // and those of two paths more so
		}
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

// figures returns the mean or the worst of each. It surveys on a quick grid, if one agrees with the nominal result,
// and then has the cases that decide converge. Should those differ, it starts again and has every case converge.
func (s *survey) figures(ctx context.Context, nominal *Result) ([]Figure, error) {
	if err := s.chooseGrid(ctx, nominal); err != nil {
		return nil, err
	}
	figures, err := s.settle(ctx)
	if err != nil || s.quick == nil {
		return figures, err
	}
	figures, confirmed, err := s.confirm(ctx, figures, nominal)
	if err != nil || confirmed {
		return figures, err
	}
	s.quick, s.samples, s.worst = nil, map[Place]*sample{}, nil
	return s.settle(ctx)
}

// chooseGrid tries the grid that the nominal result was checked against:
// first in float32, less finely interpolated, and without a waveform's rounding.
func (s *survey) chooseGrid(ctx context.Context, nominal *Result) error {
	rough, precise := nominal.Coarser(), nominal.Halved()
	precise.Grid.Interpolation = nominal.Grid.Interpolation
	rough.Grid.Single, rough.Grid.Stride, rough.Protocol = true, 0.25, shortened(rough.Protocol, 1e-3)
	for _, e := range []Experiment{rough, precise} {
		w, err := e.Simulation().Final(ctx)
		if err != nil {
			return err
		}
		if s.alike(e.Task.Figures(w), nominal.Figures) {
			s.quick = &e
			break
		}
	}
	return nil
}

// alike reports whether a case's quick figures are close enough to its converged ones. A mean is made of the quick
// ones, but of a worst case they only tell the place.
func (s *survey) alike(quick, converged []Figure) bool {
	if s.problem.Over == Worst {
		return math.Abs(quick[0].Value-converged[0].Value) <= 2*tolerance(converged)
	}
	return agree(converged, quick)
}

// confirm has the worst cases converge, or for a mean the corners of the ranges.
func (s *survey) confirm(ctx context.Context, figures []Figure, nominal *Result) ([]Figure, bool, error) {
	places := s.problem.ensemble([2]int{2, 2}).places
	if s.problem.Over == Worst {
		places, figures = nil, slices.Clone(nominal.Figures)
		for _, x := range s.worstAt {
			if x != (Place{}) && !slices.Contains(places, x) {
				places = append(places, x)
			}
		}
	}
	converged, err := parallel.Map(ctx, places, func(x Place) (*sample, error) { return s.sample(ctx, x, nil) })
	if err != nil {
		return nil, false, err
	}
	for i, found := range converged {
		if !s.alike(s.samples[places[i]].figures, found.figures) {
			return nil, false, nil
		}
		for k, figure := range found.figures {
			if s.problem.Over == Worst && figure.Value < figures[k].Value {
				figures[k] = figure
			}
		}
	}
	return figures, true, nil
}

// settle doubles the ensemble until the objective settles.
func (s *survey) settle(ctx context.Context) ([]Figure, error) {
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
	samples, err := parallel.Map(ctx, fresh, func(x Place) (*sample, error) { return s.sample(ctx, x, s.quick) })
	if err != nil {
		return err
	}
	for i, found := range samples {
		s.samples[fresh[i]] = found
		if s.worst == nil {
			s.worst, s.worstAt = slices.Clone(found.figures), slices.Repeat(fresh[i:i+1], len(found.figures))
		}
		for k, figure := range found.figures {
			if figure.Value < s.worst[k].Value {
				s.worst[k], s.worstAt[k] = figure, fresh[i]
			}
		}
	}
	return nil
}

// sample scores a case as a quick experiment does, or converges it if there is none.
func (s *survey) sample(ctx context.Context, x Place, quick *Experiment) (_ *sample, err error) {
	e := Experiment{Problem: s.problem, Protocol: s.protocol}
	e.Apparatus = e.at(x)
	result := &Result{}
	if quick != nil {
		e.Grid, e.Protocol = quick.Grid, quick.Protocol
		result.Wave, err = e.Widened(ctx)
	} else {
		result, err = converge(ctx, s.protocol, e.Problem)
	}
	if err != nil {
		return nil, fmt.Errorf("at depth %g and Ω = %g: %w", e.Depth, e.Omega, err)
	}
	if quick != nil {
		result.Figures = e.Task.Figures(result.Wave)
	}
	found := &sample{figures: result.Figures}
	if sensor := e.Sensor(); sensor != nil {
		found.signals = sensor.signals(result.Wave)
	}
	return found, nil
}
