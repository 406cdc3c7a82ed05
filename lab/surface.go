package lab

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/task"
)

// A surface is the probability of each bin as a function of a sensor's parameter and its nuisances. It is simulated,
// with its slopes, at those nodes of an even grid that a fit comes near. Its points are in units of the grid's spacing.
type surface struct {
	experiment task.Experiment
	detector   *lattice.Detector
	axes       []axis
	box
	turn float64 // the phase, in radians, that paths gain on each other from node to node

	mutex sync.Mutex
	nodes map[node]func() (prediction, error)
}

type node [lattice.Depth + 1]int

type axis struct {
	lattice.Parameter
	origin, spacing float64
	width           float64 // of a weak prior, in spacings
}

func (a axis) value(x float64) float64 { return a.origin + x*a.spacing }

// newSurface returns one whose errors the shot noise of so many atoms hides.
func newSurface(ctx context.Context, e task.Experiment, bins lattice.Bins, prior metrology.Interval, atoms float64,
) (*surface, error) {
	e, err := economical(ctx, e, bins, atoms)
	if err != nil {
		return nil, err
	}
	turn := min(0.32, math.Cbrt(0.2/0.008/math.Sqrt(atoms))) // interpolation errs by 0.008·turn³ at most
	w, err := e.Final(ctx)
	if err != nil {
		return nil, err
	}
	sensor := e.Sensor()
	s := &surface{experiment: e, turn: turn, nodes: map[node]func() (prediction, error){}}
	if s.detector, err = NewDetector(e.Problem, w, bins); err != nil {
		return nil, err
	}
	for k, parameter := range append([]lattice.Parameter{sensor.Parameter}, sensor.Nuisances...) {
		a := axis{Parameter: parameter, origin: (prior.Low + prior.High) / 2}
		width, reach := 100*(prior.High-prior.Low), (prior.High-prior.Low)/2
		if k > 0 {
			a.origin, width = *e.Parameter(parameter), nuisanceWidth(e.Problem, parameter)
			reach = 3 * width
		}
		a.spacing = min(turn/(sensor.Scale*math.Sqrt(max(w.Quantum(k, k), 0))), reach/4)
		a.width = width / a.spacing
		s.axes, s.low, s.high = append(s.axes, a), append(s.low, -reach/a.spacing), append(s.high, reach/a.spacing)
	}
	return s, nil
}

// nuisanceWidth is how far a nuisance may be from its setting: a tenth of the depth, or a fringe of an accelerometer.
func nuisanceWidth(p task.Problem, nuisance lattice.Parameter) float64 {
	if nuisance == lattice.Depth {
		return max(p.Depth/10, 0.01)
	}
	return min(math.Pi/(p.Duration*p.Duration), 0.1)
}

// at simulates a node once, whoever asks for it.
func (s *surface) at(ctx context.Context, n node) (prediction, error) {
	s.mutex.Lock()
	if s.nodes[n] == nil {
		known := len(s.nodes)
		s.nodes[n] = sync.OnceValues(func() (prediction, error) { return s.simulate(ctx, n, known) })
	}
	get := s.nodes[n]
	s.mutex.Unlock()
	return get()
}

func (s *surface) simulate(ctx context.Context, n node, known int) (prediction, error) {
	const mostNodes = 50_000
	e := s.experiment
	for k, a := range s.axes {
		*e.Parameter(a.Parameter) = a.value(float64(n[k]))
	}
	w, err := e.Final(ctx)
	if err != nil {
		return prediction{}, err
	}
	out := s.detector.Measure(w)
	if known > mostNodes || known*len(out.P)*(1+len(s.axes)) > maxResponse {
		return prediction{}, input.Errorf("the fit ranges too widely for %d bins: narrow the range, or join bins",
			len(out.P))
	}
	for k, a := range s.axes {
		floats.Scale(e.Sensor().Scale*a.spacing, out.DP[k])
	}
	return prediction{out.P, out.DP}, nil
}

// A model predicts at a point of a surface.
type model func(ctx context.Context, x []float64) (prediction, error)

// rough extrapolates from the nearest node, and so takes one simulation at most.
func (s *surface) rough(ctx context.Context, x []float64) (prediction, error) {
	var n node
	for k := range x {
		n[k] = int(math.Round(x[k]))
	}
	near, err := s.at(ctx, n)
	if err != nil {
		return near, err
	}
	p := slices.Clone(near.p)
	for k, dp := range near.dp {
		floats.AddScaled(p, x[k]-float64(n[k]), dp)
	}
	return prediction{possible(p), near.dp}, nil
}

// smooth interpolates linearly between the corners of a cell, each carried half way along its slopes, which is exact
// for a quadratic.
func (s *surface) smooth(ctx context.Context, x []float64) (sum prediction, err error) {
	for corner := range 1 << len(x) {
		var n node
		weight := 1.0
		for k := range x {
			n[k] = int(math.Floor(x[k])) + corner>>k&1
			weight *= 1 - math.Abs(x[k]-float64(n[k]))
		}
		near, err := s.at(ctx, n)
		if err != nil {
			return near, err
		}
		if corner == 0 {
			sum.p = make([]float64, len(near.p))
			for range x {
				sum.dp = append(sum.dp, make([]float64, len(near.p)))
			}
		}
		floats.AddScaled(sum.p, weight, near.p)
		for k, dp := range near.dp {
			floats.AddScaled(sum.p, weight*(x[k]-float64(n[k]))/2, dp)
			floats.AddScaled(sum.dp[k], weight, dp)
		}
	}
	possible(sum.p)
	return sum, nil
}

func possible(p []float64) []float64 {
	for bin := range p {
		p[bin] = max(p[bin], Impossible)
	}
	return p
}
