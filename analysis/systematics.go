package analysis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// Systematics are the false signals that a sensor reads when something is off, unknown to it.
// One that would be the sensor's own parameter is empty.
type Systematics struct {
	Tilt       Systematic // an acceleration along x
	Momentum   Systematic // at the start
	DepthError Systematic // as a share of the depth
	// LeftByTilt is the Fisher information that is left if the acceleration must be estimated too.
	LeftByTilt float64
}

// A Systematic is the false signal against the size of its cause.
type Systematic struct {
	Curve
	Slope float64 // at 0
}

func (s *Subject) findSystematics(ctx context.Context) (err error) {
	found, own := &Systematics{}, s.Sensor().Parameter
	// The largest size gives about a radian of phase between the arms, or a good part of the packet's width.
	sweep := func(to *Systematic, largest float64, disturb func(a *lattice.Apparatus, size float64)) {
		if err != nil {
			return
		}
		sizes := []float64{-1, -0.7, -0.4, -0.2, -0.02, 0.02, 0.2, 0.4, 0.7, 1}
		floats.Scale(largest, sizes)
		if to.Curve, err = falseSignals(ctx, s.Experiment, sizes, disturb); err == nil {
			to.Slope = (to.Y[5] - to.Y[4]) / (sizes[5] - sizes[4])
		}
	}
	sweep(&found.Momentum, max(0.125/s.Duration, s.SigmaP/2), func(a *lattice.Apparatus, p float64) { a.Momentum += p })
	if own != lattice.Depth {
		sweep(&found.DepthError, 0.05, func(a *lattice.Apparatus, share float64) { a.Depth *= 1 + share })
	}
	if own != lattice.Acceleration {
		sweep(&found.Tilt, 0.25/(s.Duration*s.Duration), func(a *lattice.Apparatus, tilt float64) {
			a.Acceleration += tilt
		})
	}
	if own != lattice.Acceleration && err == nil {
		e := s.Experiment
		e.Problem = e.WithSensor(func(sensor *task.Sensor) {
			if !slices.Contains(sensor.Nuisances, lattice.Acceleration) {
				sensor.Nuisances = append(slices.Clone(sensor.Nuisances), lattice.Acceleration)
			}
		})
		found.LeftByTilt, err = e.Value(ctx)
	}
	s.Systematics = found
	return err
}

// falseSignals returns what disturbances of each size seem to add, to the best linear estimator at the working point:
// Σ δP·∂P/P over Σ (∂P)²/P.
func falseSignals(ctx context.Context, e task.Experiment, sizes []float64,
	disturb func(a *lattice.Apparatus, size float64),
) (Curve, error) {
	e.Problem = e.Alone()
	bins := lab.Bins(e)
	_, out, err := lab.Detect(ctx, e, bins)
	if err != nil {
		return Curve{}, err
	}
	gains := make([]float64, bins.Count)
	for bin, p := range out.P {
		gains[bin] = out.DP[0][bin] / max(p, lab.Impossible)
	}
	floats.Scale(1/(floats.Dot(gains, out.DP[0])*e.Sensor().Scale), gains)
	return curve(ctx, sizes, func(size float64) (float64, error) {
		disturbed := e
		disturb(&disturbed.Apparatus, size)
		if e.SigmaP > 0 && !bins.AreOrders() {
			// The moved grid meets the bins just as the first did, so that their errors cancel.
			moved := disturbed.Momentum - e.Momentum - (disturbed.Acceleration-e.Acceleration)*e.Duration/2
			disturbed.Grid.Shift = math.Remainder(-moved/e.Grid.Spacing(e.SigmaP), 1)
		}
		_, changed, err := lab.Detect(ctx, disturbed, bins)
		if err != nil {
			return 0, err
		}
		floats.Sub(changed.P, out.P)
		return floats.Dot(gains, changed.P), nil
	})
}
