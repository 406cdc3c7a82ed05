package twin

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// MaxPushes is the most forces in one trial.
const MaxPushes = 64

// A Push is a set of shots under a known force, in newtons.
type Push struct {
	Force float64
	*shots.Set
}

// A Trial is the shots that detectors are evaluated on. None may have served for training or calibration.
type Trial struct {
	Free   *shots.Set
	Pushes []Push
	Cycle  float64 // T₀, the seconds from one shot to the next
}

// A Result holds each detector's figures for a trial.
type Result struct {
	Simulated bool          `json:"simulated"`
	Detectors []Sensitivity `json:"detectors"`
	// Curve holds the same for models that were trained on fewer shots, if [Model.AddCurve] was called.
	Curve   []CurvePoint `json:"curve,omitempty"`
	LeftOut []shots.Flaw `json:"left_out,omitempty"`

	trial  Trial    // with the pushes from the weakest
	scores []Scores // of the free shots, then of each push
}

// A Sensitivity is one detector's S = √T₀·σ₀/|∂q/∂F|, in N/√Hz.
type Sensitivity struct {
	Detector string `json:"detector"`
	// Value lies from Low to High, with 95% confidence. If the response is zero within its error, Value and
	// High are nil, and Low is a bound.
	Value *float64 `json:"sensitivity"`
	Low   float64  `json:"low"`
	High  *float64 `json:"high"`

	Noise float64 `json:"noise"` // σ₀, in the detector's units
	Slope float64 `json:"slope"` // ∂q/∂F through the force-free mean, in those units per newton
	// Forces are those that gave the slope. Unless Linear reaches zero, S holds only there.
	Forces []float64 `json:"forces"`
	// Linear is the range of force (for an anomaly score, of its size) over which the response was seen to be
	// a straight line, or nil. That takes two forces or more.
	Linear    *metrology.Interval `json:"linear"`
	Responses []Response          `json:"responses"`

	Stability

	chosen []int // the places of Forces among the responses
}

// find returns a detector's figures, which are zero if it has none.
func find(list []Sensitivity, detector string) Sensitivity {
	if i := slices.IndexFunc(list, func(s Sensitivity) bool { return s.Detector == detector }); i >= 0 {
		return list[i]
	}
	return Sensitivity{}
}

// A Response is how far a force moves the mean signal, in units of σ₀.
type Response struct {
	Force float64 `json:"force"`
	Shift float64 `json:"shift"`
	Error float64 `json:"error"` // its standard error, with the drift
}

// Sensitivity evaluates every detector on a trial.
func (m *Model) Sensitivity(ctx context.Context, trial Trial) (*Result, error) {
	screened := Trial{Cycle: trial.Cycle, Pushes: slices.Clone(trial.Pushes)}
	var err error
	screened.Free, err = m.Screen(ctx, trial.Free)
	for i := 0; i < len(trial.Pushes) && err == nil; i++ {
		screened.Pushes[i].Set, err = m.Screen(ctx, trial.Pushes[i].Set)
	}
	if err != nil {
		return nil, err
	}
	return m.sensitivity(ctx, screened, nil)
}

// sensitivity takes each detector's slope at the same forces as in like, if it is there.
func (m *Model) sensitivity(ctx context.Context, trial Trial, like []Sensitivity) (*Result, error) {
	trial.Pushes = slices.Clone(trial.Pushes)
	slices.SortStableFunc(trial.Pushes, func(a, b Push) int {
		return cmp.Compare(math.Abs(a.Force), math.Abs(b.Force))
	})
	if err := trial.check(ctx, m.uses()); err != nil {
		return nil, err
	}
	r := &Result{Simulated: m.Training.Simulated, trial: trial}
	for _, set := range trial.sets() {
		scores, err := m.Score(ctx, set)
		if err != nil {
			return nil, err
		}
		r.scores, r.Simulated = append(r.scores, scores), r.Simulated || set.Simulated
		r.LeftOut = append(r.LeftOut, set.LeftOut...)
	}
	names := m.Detectors()
	r.Detectors = make([]Sensitivity, len(names))
	parallel.For(len(names), func(_, i int) {
		if ctx.Err() == nil {
			r.Detectors[i] = r.evaluate(ctx, names[i], find(like, names[i]).chosen, m.Settings)
		}
	})
	return r, ctx.Err()
}

func (t Trial) sets() []*shots.Set {
	sets := []*shots.Set{t.Free}
	for _, push := range t.Pushes {
		sets = append(sets, push.Set)
	}
	return sets
}

func (t Trial) check(ctx context.Context, used uses) error {
	if !(t.Cycle > 0) {
		return input.Errorf("the cycle time must be positive, such as 38s")
	}
	if len(t.Pushes) == 0 || len(t.Pushes) > MaxPushes {
		return input.Errorf("a trial takes 1 to %d sets of shots under a force", MaxPushes)
	}
	for _, push := range t.Pushes {
		if err := checkForce(push.Force); err != nil {
			return err
		}
	}
	for _, set := range t.sets() {
		if err := cmp.Or(ctx.Err(), set.Need(minTest, "a test"), used.check(set)); err != nil {
			return err
		}
		used.add(digests(set.Shots), "the test set "+set.Path)
	}
	return nil
}

func (r *Result) evaluate(ctx context.Context, detector string, chosen []int, settings Settings) Sensitivity {
	free := r.scores[0][detector]
	rest, noise := stat.MeanStdDev(free, nil)
	s := Sensitivity{Detector: detector, Noise: noise, Stability: stability(free, r.trial.Cycle)}
	forces := make([]float64, len(r.trial.Pushes))
	for i, push := range r.trial.Pushes {
		response := Response{Force: push.Force}
		if mean, variance := stat.MeanVariance(r.scores[1+i][detector], nil); noise > 0 {
			response.Shift = (mean - rest) / noise
			scatter := noise*noise/float64(len(free)) + variance/float64(len(push.Shots))
			response.Error = math.Sqrt(scatter+2*s.Drift*s.Drift) / noise
		}
		s.Responses, forces[i] = append(s.Responses, response), felt(detector, push.Force)
	}
	s.Linear = linearRange(forces, s.Responses)
	samples := [][]float64{free}
	var used []float64
	s.chosen = chosen
	if chosen == nil {
		s.chosen = slopeForces(forces, s.Responses, s.Linear)
	}
	for _, i := range s.chosen {
		s.Forces = append(s.Forces, s.Responses[i].Force)
		used, samples = append(used, forces[i]), append(samples, r.scores[1+i][detector])
	}
	if noise == 0 {
		return s
	}

	shifts, rng := make([]float64, len(used)), settings.stream(bootstrapStream)
	// The interval is of 1/S, which passes through zero where S would pass through infinity.
	// Resampling shots cannot show the drift between sets, which would pass for a response, so it is drawn too.
	perNewton := func(samples [][]float64, drift float64) float64 {
		rest, noise := stat.MeanStdDev(samples[0], nil)
		rest += drift * rng.NormFloat64()
		for i, pushed := range samples[1:] {
			shifts[i] = (stat.Mean(pushed, nil) + drift*rng.NormFloat64() - rest) / cmp.Or(noise, s.Noise)
		}
		_, slope := stat.LinearRegression(used, shifts, nil, true)
		return slope
	}
	slope := perNewton(samples, 0)
	span := metrology.Bootstrap(rng, 0.95, func(samples [][]float64) float64 {
		if ctx.Err() != nil {
			return math.NaN() // which ends the resampling
		}
		return perNewton(samples, s.Drift)
	}, samples...)
	root, low, high := math.Sqrt(r.trial.Cycle), math.Abs(span.Low), math.Abs(span.High)
	s.Slope, s.Low = slope*noise, root/max(low, high)
	if !span.Contains(0) {
		s.Value, s.High = new(root/math.Abs(slope)), new(root/min(low, high))
	}
	return s
}
