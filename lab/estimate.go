package lab

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/task"
)

// CredibleLevel is the probability within an estimate's interval.
const CredibleLevel = 0.95

// An Estimate is what counts say of a sensor's parameter.
type Estimate struct {
	Sensor    *task.Sensor
	Value     float64 // the posterior's mean, or its most probable peak if it has several
	Deviation float64
	Interval  metrology.Interval
	Peaks     []metrology.Peak // that hold at least 1% of the probability, the most probable first
	Prior     metrology.Interval
	Posterior *metrology.Posterior

	Counts    *Counts
	Atoms     float64
	Expected  []float64 // the model's count in each bin, at the most probable value
	Fisher    float64   // of one atom in these bins at Value, in the sensor's unit
	FitChance float64   // that the model's own counts would fit it this badly
	Warnings  []string
}

// Unused lists the settings of a sensor that an estimate does not depend on.
func Unused() []string {
	return []string{
		"readout", "omega_range", "depth_error", "over", "reject_tilt", "reject_depth", "atoms", "count_noise",
	}
}

// NewEstimate returns the posterior of a sensor's parameter, from a flat prior. The zero prior stands for a fringe on
// either side of the working point. Bins of momentum are seen through the sensor's camera, if it has one.
func NewEstimate(ctx context.Context, shaking lattice.Protocol, p task.Problem, counts *Counts,
	prior metrology.Interval,
) (*Estimate, error) {
	if p.Sensor() == nil {
		return nil, input.Errorf("the task %s senses nothing to estimate", p.Name)
	}
	if prior == (metrology.Interval{}) {
		prior = Around(p, 1)
	}
	if err := checkRange(p.Sensor(), prior); err != nil {
		return nil, err
	}
	e, err := task.NewExperiment(ctx, shaking, p)
	if err != nil {
		return nil, err
	}
	r, err := NewResponse(ctx, e, counts.Bins, prior)
	if err != nil {
		return nil, err
	}
	if floats.Max(r.seen) < 1e-9 {
		return nil, input.Errorf("the protocol sends no atoms to the momenta of the counts, %g to %g ħk",
			counts.First, counts.Centre(counts.Count-1))
	}
	return r.estimate(p.Sensor(), counts, prior)
}

func (r *Response) estimate(sensor *task.Sensor, counts *Counts, prior metrology.Interval) (*Estimate, error) {
	posterior, err := r.Posterior(counts.Atoms, prior)
	if err != nil {
		return nil, err
	}
	e := &Estimate{
		Sensor: sensor, Interval: posterior.Credible(CredibleLevel), Prior: prior, Posterior: posterior,
		Peaks: append([]metrology.Peak{}, posterior.Peaks(0.01)...), Counts: counts, Atoms: floats.Sum(counts.Atoms),
		Warnings: []string{},
	}
	warn := func(format string, args ...any) { e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...)) }
	symbol, highest := sensor.Parameter.Quantity().Symbol, floats.MaxIdx(posterior.Density)
	e.Value, e.Deviation = posterior.MeanStdDev()
	if len(e.Peaks) != 1 {
		e.Value = posterior.At[highest]
		if len(e.Peaks) > 0 {
			e.Value = e.Peaks[0].At
		}
		warn("the posterior has several peaks, so these counts leave %s ambiguous: "+
			"narrow the range, or count more atoms", symbol)
	}
	if max(posterior.Density[0], posterior.Density[len(posterior.At)-1]) > posterior.Density[highest]/20 {
		warn("the posterior reaches an end of the range, so the estimate depends on that range")
	}

	e.Fisher = r.Fisher(e.Value) / (sensor.Scale * sensor.Scale)
	e.Expected = r.At(posterior.At[highest], nil)
	e.FitChance = metrology.FitChance(counts.Atoms, e.Expected, 1)
	floats.Scale(e.Atoms, e.Expected)
	if e.FitChance < 1e-3 {
		warn("the counts do not fit the model at any %s in the range (a chance of %.2g), "+
			"so do not trust the estimate: "+
			"check the range, the sign of the orders, env.depth, env.sigma_p and env.resolution", symbol, e.FitChance)
	}
	return e, nil
}

// JSON returns the estimate as commands print it: in SI units too, if units is not nil.
func (e *Estimate) JSON(units *protocol.Units) map[string]any {
	key := e.Sensor.Parameter.Quantity().Key
	object := map[string]any{
		key: e.Value, "standard_deviation": e.Deviation, "credible_interval": e.Interval, "peaks": e.Peaks,
		"prior": e.Prior, "atoms": e.Atoms, "fisher": e.Fisher, "fit_chance": e.FitChance, "warnings": e.Warnings,
	}
	if units != nil {
		unit := units.Of(e.Sensor.Parameter)
		object["laboratory"] = map[string]any{
			key + "_" + unit.Key:             e.Value * unit.Factor,
			"standard_deviation_" + unit.Key: e.Deviation * unit.Factor,
			"credible_interval_" + unit.Key: metrology.Interval{
				Low: e.Interval.Low * unit.Factor, High: e.Interval.High * unit.Factor,
			},
		}
	}
	return object
}
