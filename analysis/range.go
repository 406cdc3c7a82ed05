package analysis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/task"
)

// A Range follows a sensor through a fringe on either side of its working point.
type Range struct {
	Fisher      Curve
	Populations [][]float64 // at each point of Fisher, of the orders from −Reach
	Reach       int
	// For a packet, the momenta within its strongest order, and at each point the density there.
	Momenta       []float64
	FineStructure [][]float64

	// Halving is the nearest values at which the information has fallen to half; NaN if none was found.
	Halving metrology.Interval
	// Divergence is Kullback and Leibler's, from the distribution at the working point: what one atom adds to the
	// logarithm of the odds against each value.
	Divergence Curve
	Alias      float64 // the nearest false peak of the likelihood; NaN if there is none in the range
	AliasAtoms float64 // that it takes to make the truth a hundred times as likely
}

func (s *Subject) findRange(ctx context.Context) error {
	over := lab.Around(s.Problem, 1)
	sweep, err := s.Sweep(ctx, over.Low, over.High)
	if err != nil {
		return err
	}
	r, err := s.scan(ctx, sweep, over)
	if err != nil {
		return err
	}
	r.Halving = metrology.Interval{Low: s.halving(ctx, sweep, r.Fisher, -1), High: s.halving(ctx, sweep, r.Fisher, 1)}
	response, err := lab.SweptResponse(ctx, s.Experiment, sweep, lab.Bins(s.Experiment), over)
	if err != nil {
		return err
	}
	r.Divergence = divergences(response.At, s.WorkingPoint(), evenly(min(241, 3*len(r.Fisher.X)), over.Low, over.High))
	r.Alias, r.AliasAtoms = nearestAlias(response.At, s.WorkingPoint(), r.Divergence)
	s.Range = r
	s.Reconstruction, err = s.reconstruct(ctx, response)
	return err
}

func (s *Subject) scan(ctx context.Context, sweep *task.Sweep, over metrology.Interval) (*Range, error) {
	// Where few outcomes hold the information, it has sharp dips.
	points := 161
	if s.SigmaP == 0 {
		points = 301
	} else if s.Sensor().Readout.Resolved() {
		points = 49
	}
	nominal := sweep.At(s.WorkingPoint())
	strongest, perOrder := floats.MaxIdx(nominal.Populations()), len(nominal.Q)
	// The outer half of the grid is nearly empty.
	first, end := strongest*perOrder+perOrder/4, strongest*perOrder+perOrder*3/4
	r := &Range{Fisher: Curve{X: evenly(points, over.Low, over.High)}, Reach: nominal.Reach}
	for entry := first; entry < end; entry++ {
		r.Momenta = append(r.Momenta, nominal.Momentum(entry))
	}
	type slice struct {
		fisher               float64
		populations, density []float64
	}
	cuts, err := parallel.Map(ctx, r.Fisher.X, func(value float64) (cut slice, err error) {
		w := sweep.At(value)
		for _, c := range w.C[first:end] {
			cut.density = append(cut.density, square(c)/(w.Q[1]-w.Q[0]))
		}
		cut.fisher, cut.populations = s.Task.Value(w, nil), w.Populations()
		return cut, nil
	})
	for _, cut := range cuts {
		r.Fisher.Y = append(r.Fisher.Y, cut.fisher)
		r.Populations = append(r.Populations, cut.populations)
		r.FineStructure = append(r.FineStructure, cut.density)
	}
	return r, err
}

// halving returns the nearest value in a direction from the working point where the Fisher information has fallen to
// half of what it is there. Beyond the scan it looks in growing strides. It is NaN if it finds none.
func (s *Subject) halving(ctx context.Context, sweep *task.Sweep, scan Curve, direction int) float64 {
	centre, half, fringe := s.WorkingPoint(), s.Task.Value(s.Wave, nil)/2, s.Sensor().Fringe
	limits := s.Sensor().Parameter.Quantity()
	halved := func(value float64) bool {
		if value < limits.Low || value > limits.High {
			return false
		}
		if value >= scan.X[0] && value <= scan.X[len(scan.X)-1] {
			return s.Task.Value(sweep.At(value), nil) <= half
		}
		fisher, err := s.At(value).Value(ctx)
		return err == nil && fisher <= half
	}
	inside, outside := centre, math.NaN()
	start, _ := slices.BinarySearch(scan.X, centre)
	for i := start + min(direction, 0); i >= 0 && i < len(scan.X) && math.IsNaN(outside); i += direction {
		if scan.Y[i] <= half {
			outside = scan.X[i]
		} else {
			inside = scan.X[i]
		}
	}
	for fringes := 2.0; math.IsNaN(outside); fringes *= 2 {
		switch value := centre + float64(direction)*fringes*fringe; {
		case fringes > 64:
			return math.NaN()
		case halved(value):
			outside = value
		default:
			inside = value
		}
	}
	for math.Abs(outside-inside) > 0.004*max(math.Abs(outside-centre), fringe/100) {
		if middle := (inside + outside) / 2; halved(middle) {
			outside = middle
		} else {
			inside = middle
		}
	}
	return outside
}

// A distribution gives the probabilities of some bins at a value, as [lab.Response.At] does.
type distribution func(value float64, bins []int) []float64

// litBins returns the bins that atoms reach, and their probabilities. Of fine bins, most are dark.
func litBins(p []float64) (bins []int, likely []float64) {
	for bin, probability := range p {
		if probability > 1e-6/float64(len(p)) {
			bins, likely = append(bins, bin), append(likely, probability)
		}
	}
	return bins, likely
}

func divergences(at distribution, truth float64, values []float64) Curve {
	bins, likely := litBins(at(truth, nil))
	c := Curve{values, make([]float64, len(values))}
	for i, value := range values {
		c.Y[i] = max(-metrology.LogLikelihood(likely, at(value, bins)), 0)
	}
	return c
}

// nearestAlias finds the local minimum of the divergence that lies nearest to the truth, other than the truth's own.
func nearestAlias(at distribution, truth float64, c Curve) (alias, atoms float64) {
	alias, step := math.Inf(1), c.X[1]-c.X[0]
	for i := 1; i < len(c.X)-1; i++ {
		distance, dip := math.Abs(c.X[i]-truth), c.Y[i] < c.Y[i-1] && c.Y[i] <= c.Y[i+1]
		if dip && distance > step && distance < math.Abs(alias-truth) {
			alias = c.X[i]
		}
	}
	if math.IsInf(alias, 0) {
		return math.NaN(), math.NaN()
	}
	closer := divergences(at, truth, evenly(41, alias-step, alias+step))
	return closer.X[floats.MinIdx(closer.Y)], math.Ceil(math.Log(100) / floats.Min(closer.Y))
}

func square(c complex128) float64 { return real(c)*real(c) + imag(c)*imag(c) }
