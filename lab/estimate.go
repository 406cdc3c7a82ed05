package lab

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/task"
)

// CredibleLevel is the probability within an estimate's interval.
const CredibleLevel = 0.95

// credibleEnd is the quantile at which the interval ends, and credibleReach that of a standard normal variable.
const credibleEnd = (1 + CredibleLevel) / 2

var credibleReach = distuv.UnitNormal.Quantile(credibleEnd)

// farOff is the χ² per atom beyond which a model is no picture of the counts, whatever a reference cancels.
const farOff = 0.02

// An Estimate is what counts say of a sensor's parameter.
type Estimate struct {
	Sensor    *task.Sensor
	Value     float64 // the posterior's mean, or its most probable peak if it has several
	Deviation float64
	Interval  metrology.Interval
	Peaks     []metrology.Peak // that hold at least 1% of the probability, the most probable first
	Prior     metrology.Interval
	Posterior *metrology.Posterior

	Shots     []ShotEstimate
	LeftOut   []string  // the names of the other shots
	Scatter   float64   // the standard deviation of the shots' values
	Nuisances []Fitted  // their means over the shots
	Zero      *Estimate // that of the reference shots, which has been taken off every value; or nil

	Bins      lattice.Bins
	Atoms     float64
	Counted   []float64 // in each bin, over all the shots
	Expected  []float64 // the model's counts there
	Fisher    float64   // of one atom in these bins at Value, in the sensor's unit
	FitChance float64   // that the model's own counts would fit it this badly
	Fits      bool      // if not, the errors have been widened by the misfit
	Simulated bool
	Warnings  []string

	common residual // the sum of the shots'
	shifts shifts
	farOff bool
}

// A Fitted is a setting as counts determine it.
type Fitted struct {
	Key       string            `json:"-"`
	Parameter lattice.Parameter `json:"-"` // in an estimate
	Value     float64           `json:"value"`
	Deviation float64           `json:"standard_deviation"`
	Scatter   float64           `json:"scatter,omitempty"` // from shot to shot
}

// A ShotEstimate is what one shot says.
type ShotEstimate struct {
	Shot
	Fitted    []Fitted // the sensor's parameter, and then its nuisances
	FitChance float64
}

// Unused lists the settings of a sensor that an estimate does not depend on.
func Unused() []string { return []string{"readout", "omega_range", "over"} }

// An Estimator estimates a sensor's parameter from one set of counts after another, and keeps its simulations.
type Estimator struct {
	experiment task.Experiment
	prior      metrology.Interval
	surfaces   map[surfaceKey]*surface
	responses  map[lattice.Bins]*Response
}

type surfaceKey struct {
	lattice.Bins
	atoms float64 // the next power of 4
}

// NewEstimator takes a flat prior. The zero prior stands for a fringe on either side of the working point.
// The sensor's nuisances are fitted along, and so is the depth if it has a range.
func NewEstimator(ctx context.Context, shaking lattice.Protocol, p task.Problem, prior metrology.Interval,
) (*Estimator, error) {
	if p.Sensor() == nil {
		return nil, input.Errorf("the task %s senses nothing to estimate", p.Name)
	}
	if prior == (metrology.Interval{}) {
		prior = Around(p, 1)
	}
	if err := checkRange(p.Sensor(), prior); err != nil {
		return nil, err
	}
	e, err := task.NewExperiment(ctx, shaking, p.Alone())
	if err != nil {
		return nil, err
	}
	e.Task = p.WithSensor(func(s *task.Sensor) {
		if p.DepthError > 0 && s.Parameter != lattice.Depth && !slices.Contains(s.Nuisances, lattice.Depth) {
			s.Nuisances = append(slices.Clone(s.Nuisances), lattice.Depth)
		}
	}).Task
	return &Estimator{e, prior, map[surfaceKey]*surface{}, map[lattice.Bins]*Response{}}, nil
}

// Estimate returns what the counts say, less what the reference says unless that is nil. Both must have the same bins.
// Bins of momentum are seen through the sensor's camera, if it has one.
func (m *Estimator) Estimate(ctx context.Context, counts, reference *Counts) (*Estimate, error) {
	e, err := m.estimate(ctx, counts)
	if err != nil {
		return nil, err
	}
	if reference != nil {
		if reference.Bins != counts.Bins {
			return nil, input.Errorf("the reference does not have the orders or bins of the counts")
		}
		zero, err := m.estimate(ctx, reference)
		if err != nil {
			return nil, fmt.Errorf("the reference: %w", err)
		}
		e.subtract(zero)
	}
	e.allowForSaturation()
	e.conclude()
	return e, nil
}

func (m *Estimator) estimate(ctx context.Context, counts *Counts) (*Estimate, error) {
	sensor := m.experiment.Sensor()
	shots, warnings := counts.withVariances(m.experiment.Problem)
	sum := pooled(shots)
	e := &Estimate{
		Sensor: sensor, Prior: m.prior, Bins: counts.Bins, Counted: sum.Atoms, Atoms: floats.Sum(sum.Atoms),
		Simulated: counts.Simulated, shifts: shifts{}, Warnings: append([]string{}, warnings...),
	}
	if reach := float64(2*m.experiment.Grid.Reach + 1); counts.First > reach || counts.Centre(counts.Count-1) < -reach {
		return nil, errNoAtoms(counts.Bins)
	}
	if len(shots) == 1 && len(sensor.Nuisances) == 0 && floats.Max(sum.Variance) == 0 {
		r, err := m.response(ctx, counts.Bins)
		if err != nil {
			return nil, err
		}
		return e, r.estimate(e, shots[0])
	}
	s, err := m.surface(ctx, surfaceKey{counts.Bins, math.Pow(4, math.Ceil(math.Log2(max(e.Atoms, 1))/2))})
	if err != nil {
		return nil, err
	}
	return e, s.estimate(ctx, e, shots)
}

func errNoAtoms(bins lattice.Bins) error {
	return input.Errorf("the protocol sends no atoms to the momenta of the counts, %g to %g ħk",
		bins.First, bins.Centre(bins.Count-1))
}

func (m *Estimator) response(ctx context.Context, bins lattice.Bins) (*Response, error) {
	if r := m.responses[bins]; r != nil {
		return r, nil
	}
	r, err := NewResponse(ctx, m.experiment, bins, m.prior)
	if err != nil {
		return nil, err
	}
	if floats.Max(r.seen) < 1e-9 {
		return nil, errNoAtoms(bins)
	}
	m.responses[bins] = r
	return r, nil
}

func (m *Estimator) surface(ctx context.Context, key surfaceKey) (s *surface, err error) {
	if m.surfaces[key] == nil {
		m.surfaces[key], err = newSurface(ctx, m.experiment, key.Bins, m.prior, key.atoms)
	}
	return m.surfaces[key], err
}

// estimate gives the exact posterior of one shot that has no camera noise and no nuisance.
func (r *Response) estimate(e *Estimate, shot Shot) error {
	posterior, err := r.Posterior(shot.Atoms, e.Prior)
	if err != nil {
		return err
	}
	e.summarize(posterior)
	e.Fisher = r.Fisher(e.Value) / (e.Sensor.Scale * e.Sensor.Scale)
	e.Expected = r.At(posterior.At[floats.MaxIdx(posterior.Density)], nil)
	e.FitChance = metrology.FitChance(shot.Atoms, e.Expected, 1)
	e.common = shot.residual(e.Expected)
	chiSquare, freedom := e.common.pearson(1)
	e.farOff = chiSquare-2*freedom > farOff*e.Atoms+negligible
	floats.Scale(e.Atoms, e.Expected)
	parameter := e.Sensor.Parameter
	own := Fitted{Key: parameter.Quantity().Key, Parameter: parameter, Value: e.Value, Deviation: e.Deviation}
	e.Shots = []ShotEstimate{{shot, []Fitted{own}, e.FitChance}}
	return nil
}

func (e *Estimate) warn(format string, args ...any) {
	e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
}

// summarize takes the value and its errors from a posterior.
func (e *Estimate) summarize(posterior *metrology.Posterior) {
	e.Posterior, e.Interval = posterior, posterior.Credible(CredibleLevel)
	e.Peaks = append([]metrology.Peak{}, posterior.Peaks(0.01)...)
	e.Value, e.Deviation = posterior.MeanStdDev()
	highest := floats.MaxIdx(posterior.Density)
	if len(e.Peaks) != 1 {
		e.Value = posterior.At[highest]
		if len(e.Peaks) > 0 {
			e.Value = e.Peaks[0].At
		}
		e.warn("the posterior has several peaks, so these counts leave %s ambiguous: "+
			"narrow the range, or count more atoms", e.Sensor.Parameter.Quantity().Symbol)
	}
	if max(posterior.Density[0], posterior.Density[len(posterior.At)-1]) > posterior.Density[highest]/20 {
		e.warn("the posterior reaches an end of the range, so the estimate depends on that range")
	}
}

func (e *Estimate) stretchInterval(factor float64) {
	e.Interval.Low = e.Value + factor*min(e.Interval.Low-e.Value, 0)
	e.Interval.High = e.Value + factor*max(e.Interval.High-e.Value, 0)
}

// addError adds an independent one in quadrature. Its interval reaches so far below and above the value.
func (e *Estimate) addError(deviation, below, above float64) {
	e.Deviation = math.Hypot(e.Deviation, deviation)
	e.Interval.Low = e.Value - math.Hypot(e.Value-e.Interval.Low, below)
	e.Interval.High = e.Value + math.Hypot(e.Interval.High-e.Value, above)
}

// subtract takes a reference's value off. A misfit that both share cancels along with the bias that it causes.
func (e *Estimate) subtract(zero *Estimate) {
	for _, warning := range zero.Warnings {
		e.warn("in the reference, %s", warning)
	}
	e.addError(zero.Deviation, zero.Interval.High-zero.Value, zero.Value-zero.Interval.Low)
	e.Zero, e.Value = zero, e.Value-zero.Value
	e.Interval = metrology.Interval{Low: e.Interval.Low - zero.Value, High: e.Interval.High - zero.Value}
	e.Prior = metrology.Interval{Low: e.Prior.Low - zero.Value, High: e.Prior.High - zero.Value}
	floats.AddConst(-zero.Value, e.Posterior.At)
	for i := range e.Peaks {
		e.Peaks[i].At -= zero.Value
	}
	for _, shot := range e.Shots {
		shot.Fitted[0].Value -= zero.Value
	}
	e.Simulated, e.farOff = e.Simulated || zero.Simulated, e.farOff || zero.farOff
	share := e.common.atoms / zero.common.atoms
	for call, s := range zero.shifts {
		e.shifts.add(call, s, -1, -share)
	}
	if e.farOff {
		return
	}
	floats.AddScaled(e.common.excess, -share, zero.common.excess)
	floats.AddScaled(e.common.variance, share*share, zero.common.variance)
	e.FitChance = chanceOf(e.common.pearson(1 + len(e.Nuisances)))
}

// conclude widens the errors of counts that do not fit. What the model lacks may move the value by as many standard
// deviations as it leaves unexplained.
func (e *Estimate) conclude() {
	if e.farOff {
		e.FitChance = min(e.FitChance, misfitChance/10)
	}
	e.Fits = e.FitChance >= misfitChance
	if e.Fits {
		return
	}
	chiSquare, _ := e.common.pearson(0)
	factor := max(math.Sqrt(chiSquare), 3)
	e.Deviation *= factor
	e.stretchInterval(factor)
	for i := range e.Nuisances {
		e.Nuisances[i].Deviation *= factor
	}
	for _, shot := range e.Shots {
		shot.Fitted[0].Deviation = max(shot.Fitted[0].Deviation, e.Deviation)
	}
	e.warn("the counts do not fit the model at any %s in the range (a chance of %.2g), so do not trust the estimate, "+
		"whose error is widened %.0f times: check the range, the sign of the orders and the apparatus, "+
		"which 'gyrogym calibrate' fits", e.Sensor.Parameter.Quantity().Symbol, e.FitChance, factor)
}
