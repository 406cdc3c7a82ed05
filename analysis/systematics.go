package analysis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// An Imperfection is something that may be off in an apparatus, unknown to its user. Its value is its key in JSON.
type Imperfection string

// The imperfections, and what their sizes are.
const (
	Tilt           Imperfection = "tilt"            // an acceleration along x
	Momentum       Imperfection = "momentum"        // at the start
	DepthError     Imperfection = "depth_error"     // a share of the depth
	Trap           Imperfection = "trap_squared"    // what is added to ω_t²
	MeanField      Imperfection = "mean_field"      // what is added to μ
	BandwidthError Imperfection = "bandwidth_error" // a share of the bandwidth
	ResponseTime   Imperfection = "response_time"   // 1/ω_c, of an actuator that is taken to be ideal
)

// FirstOrder reports whether a study's curve for it is only the line of its slope.
func (i Imperfection) FirstOrder() bool { return i == Trap || i == MeanField }

// A Systematic is the false signal that a sensor reads, against the size of an imperfection.
type Systematic struct {
	Imperfection
	Slope float64 // at 0
	Curve         // only a [Study] has it
}

// A disturbance says how an imperfection enters an experiment.
type disturbance struct {
	Imperfection
	largest  float64 // gives about a radian of phase between the arms, or is a good part of what it disturbs
	oneSided bool
	apply    func(a *lattice.Apparatus, size float64)
}

// disturbances leaves out the sensor's own parameter, and what has no meaning for a plane wave.
func disturbances(e task.Experiment) (all []disturbance) {
	add := func(applies bool, d disturbance) {
		if applies {
			all = append(all, d)
		}
	}
	own, t := e.Sensor().Parameter, e.Duration
	add(own != lattice.Acceleration, disturbance{Tilt, 0.25 / (t * t), false,
		func(a *lattice.Apparatus, tilt float64) { a.Acceleration += tilt }})
	add(true, disturbance{Momentum, max(0.125/t, e.SigmaP/2), false,
		func(a *lattice.Apparatus, p float64) { a.Momentum += p }})
	add(own != lattice.Depth, disturbance{DepthError, 0.05, false,
		func(a *lattice.Apparatus, share float64) { a.Depth *= 1 + share }})
	add(e.SigmaP > 0, disturbance{Trap, min(7/(t*t*t), e.SigmaP/t), true,
		func(a *lattice.Apparatus, square float64) { a.Trap = math.Sqrt(a.Trap*a.Trap + square) }})
	add(e.SigmaP > 0, disturbance{MeanField, min(3.125/t, 0.25), true,
		func(a *lattice.Apparatus, mu float64) { a.MeanField += mu }})
	add(e.Bandwidth > 0, disturbance{BandwidthError, 0.1, false,
		func(a *lattice.Apparatus, share float64) { a.Bandwidth *= 1 + share }})
	add(e.Bandwidth == 0, disturbance{ResponseTime, 0.01, true,
		func(a *lattice.Apparatus, time float64) { a.Bandwidth = 1 / time }})
	return all
}

// senses reports whether the protocol is a sensor's that has any information.
func (s *Summary) senses() bool { return s.Sensor() != nil && s.Figure(task.QuantumFisher) > 1e-12 }

// Systematics returns the slope of each imperfection's false signal, at one or two simulations each.
// It returns none unless the protocol senses something.
func (s *Summary) Systematics(ctx context.Context) ([]Systematic, error) {
	if !s.senses() {
		return nil, nil
	}
	estimator, err := newEstimator(ctx, s.Coarser())
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, disturbances(s.Experiment), func(d disturbance) (Systematic, error) {
		return estimator.slope(ctx, d)
	})
}

func (s *Subject) findSystematics(ctx context.Context) error {
	estimator, err := newEstimator(ctx, s.Experiment)
	if err != nil {
		return err
	}
	s.Systematics, err = parallel.Map(ctx, disturbances(s.Experiment), func(d disturbance) (Systematic, error) {
		found, err := estimator.slope(ctx, d)
		if err != nil {
			return found, err
		}
		found.Curve, err = estimator.sweep(ctx, d, found.Slope)
		return found, err
	})
	if err != nil || s.Sensor().Parameter == lattice.Acceleration {
		return err
	}
	e := s.Experiment
	e.Problem = e.WithSensor(func(sensor *task.Sensor) {
		if !slices.Contains(sensor.Nuisances, lattice.Acceleration) {
			sensor.Nuisances = append(slices.Clone(sensor.Nuisances), lattice.Acceleration)
		}
	})
	s.LeftByTilt, err = e.Value(ctx)
	return err
}

// An estimator is the best linear one at an experiment's working point: it reads Σ δP·∂P/P over Σ (∂P)²/P.
type estimator struct {
	task.Experiment
	bins     lattice.Bins
	expected []float64 // in each bin
	gains    []float64
	single   bool // float32 would do for a plot
}

func newEstimator(ctx context.Context, e task.Experiment) (*estimator, error) {
	e.Problem = e.Alone()
	single := e.Grid.Single
	e.Grid.Single = false // slopes are small differences
	bins := lab.Bins(e)
	_, out, err := lab.Detect(ctx, e, bins)
	if err != nil {
		return nil, err
	}
	gains := make([]float64, bins.Count)
	for bin, p := range out.P {
		gains[bin] = out.DP[0][bin] / max(p, lab.Impossible)
	}
	floats.Scale(1/(floats.Dot(gains, out.DP[0])*e.Sensor().Scale), gains)
	return &estimator{e, bins, out.P, gains, single}, nil
}

// slope takes two sizes that are simulated alike, so that the grid's errors cancel. A one-sided 0 is not.
func (e *estimator) slope(ctx context.Context, d disturbance) (Systematic, error) {
	sizes := []float64{0, 0.002 * d.largest}
	if d.oneSided {
		sizes = []float64{0.0002 * d.largest, 0.001 * d.largest}
	}
	c, err := curve(ctx, sizes, func(size float64) (float64, error) { return e.read(ctx, e.Experiment, d, size) })
	if err != nil {
		return Systematic{}, err
	}
	return Systematic{Imperfection: d.Imperfection, Slope: (c.Y[1] - c.Y[0]) / (sizes[1] - sizes[0])}, nil
}

// sweep takes the false signal to first order where the imperfection would need a position grid, which is slow.
func (e *estimator) sweep(ctx context.Context, d disturbance, slope float64) (Curve, error) {
	sizes := []float64{-1, -0.6, -0.25, 0, 0.25, 0.6, 1}
	if d.oneSided {
		sizes = sizes[3:]
	}
	floats.Scale(d.largest, sizes)
	if d.FirstOrder() {
		small := d.largest / 10
		return Curve{[]float64{0, small}, []float64{0, slope * small}}, nil
	}
	on := e.Experiment
	on.Grid.Single = e.single
	rounding, err := e.read(ctx, on, disturbance{apply: func(*lattice.Apparatus, float64) {}}, 1)
	if err != nil {
		return Curve{}, err
	}
	return curve(ctx, sizes, func(size float64) (float64, error) {
		if size == 0 {
			return 0, nil
		}
		value, err := e.read(ctx, on, d, size)
		return value - rounding, err
	})
}

// read returns what a disturbance of the estimator's experiment, on some grid, seems to add to the parameter.
func (e *estimator) read(ctx context.Context, disturbed task.Experiment, d disturbance, size float64) (float64, error) {
	if size == 0 {
		return 0, nil
	}
	d.apply(&disturbed.Apparatus, size)
	if e.SigmaP > 0 && !e.bins.AreOrders() {
		// The moved grid meets the bins just as the first did, so that their errors cancel.
		moved := disturbed.Momentum - e.Momentum - (disturbed.Acceleration-e.Acceleration)*e.Duration/2
		disturbed.Grid.Shift = math.Remainder(-moved/disturbed.Grid.Spacing(e.SigmaP), 1)
	}
	w, err := disturbed.Widened(ctx)
	if err != nil {
		return 0, err
	}
	detector, err := lab.NewDetector(e.Problem, w, e.bins)
	if err != nil {
		return 0, err
	}
	changed := detector.Measure(w)
	floats.Sub(changed.P, e.expected)
	return floats.Dot(e.gains, changed.P), nil
}
