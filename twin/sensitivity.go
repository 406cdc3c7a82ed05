package twin

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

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

// A Trial is the shots that detectors are judged on. None may have served for training or calibration.
type Trial struct {
	Free   *shots.Set
	Pushes []Push
	Cycle  time.Duration // T₀, from one shot to the next
}

// A Result holds each detector's figures for a trial.
type Result struct {
	Simulated bool          `json:"simulated"`
	Detectors []Sensitivity `json:"detectors"`
	// Curve holds the same for models that were trained on fewer shots, if [Model.AddCurve] was called.
	Curve []CurvePoint `json:"curve,omitempty"`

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
	// From and To are the sizes of the forces that gave the slope. Linear says that the response was seen to be
	// proportional to the force between them. For an anomaly score, S does not hold below From.
	From      float64    `json:"from"`
	To        float64    `json:"to"`
	Linear    bool       `json:"linear"`
	Responses []Response `json:"responses"`

	Stability
}

// A Response is how far a force moves the mean signal, in units of σ₀.
type Response struct {
	Force float64 `json:"force"`
	Shift float64 `json:"shift"`
	Error float64 `json:"error"` // its standard error
}

// Sensitivity judges every detector on a trial.
func (m *Model) Sensitivity(ctx context.Context, trial Trial) (*Result, error) {
	trial.Pushes = slices.Clone(trial.Pushes)
	slices.SortStableFunc(trial.Pushes, func(a, b Push) int { return cmp.Compare(math.Abs(a.Force), math.Abs(b.Force)) })
	if err := trial.check(m.uses()); err != nil {
		return nil, err
	}
	r := &Result{Simulated: m.Training.Simulated, trial: trial}
	for _, set := range trial.sets() {
		scores, err := m.Score(ctx, set.Shots)
		if err != nil {
			return nil, err
		}
		r.scores, r.Simulated = append(r.scores, scores), r.Simulated || set.Simulated
	}
	names := m.Detectors()
	r.Detectors = make([]Sensitivity, len(names))
	parallel.For(len(names), func(_, i int) {
		if ctx.Err() == nil {
			r.Detectors[i] = r.judge(names[i], m.Settings)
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

func (t Trial) check(used uses) error {
	if t.Cycle <= 0 {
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
		if err := cmp.Or(set.Need(MinTest, "a test"), used.check(set)); err != nil {
			return err
		}
		used.add(digests(set.Shots), "the test set "+set.Path)
	}
	return nil
}

func (r *Result) judge(detector string, settings Settings) Sensitivity {
	free := r.scores[0][detector]
	rest, noise := stat.MeanStdDev(free, nil)
	s := Sensitivity{Detector: detector, Noise: noise, Stability: stability(free, r.trial.Cycle.Seconds())}
	forces := make([]float64, len(r.trial.Pushes))
	for i, push := range r.trial.Pushes {
		response := Response{Force: push.Force}
		if mean, variance := stat.MeanVariance(r.scores[1+i][detector], nil); noise > 0 {
			response.Shift = (mean - rest) / noise
			response.Error = math.Sqrt(1/float64(len(free)) + variance/(noise*noise*float64(len(push.Shots))))
		}
		if s.Responses, forces[i] = append(s.Responses, response), push.Force; unsigned(detector) {
			forces[i] = math.Abs(push.Force)
		}
	}
	first, last, linear := linearRange(forces, s.Responses)
	s.From, s.To, s.Linear = math.Abs(forces[first]), math.Abs(forces[last]), linear
	if noise == 0 {
		return s
	}

	forces = forces[first : last+1]
	samples, shifts := [][]float64{free}, make([]float64, len(forces))
	for _, scores := range r.scores[1+first : 2+last] {
		samples = append(samples, scores[detector])
	}
	// The interval is of 1/S, which passes through zero where S would pass through infinity.
	perNewton := func(samples [][]float64) float64 {
		rest, noise := stat.MeanStdDev(samples[0], nil)
		for i, pushed := range samples[1:] {
			shifts[i] = (stat.Mean(pushed, nil) - rest) / cmp.Or(noise, s.Noise)
		}
		_, slope := stat.LinearRegression(forces, shifts, nil, true)
		return slope
	}
	slope, span := perNewton(samples), metrology.Bootstrap(settings.stream(bootstrapStream), 0.95, perNewton, samples...)
	root, low, high := math.Sqrt(r.trial.Cycle.Seconds()), math.Abs(span.Low), math.Abs(span.High)
	s.Slope, s.Low = slope*noise, root/max(low, high)
	if !span.Contains(0) {
		s.Value, s.High = new(root/math.Abs(slope)), new(root/min(low, high))
	}
	return s
}

// linearRange returns the widest run of the forces, which rise in size, over which the response is clear of zero
// and proportional to the force. Failing that it returns the weakest force with a clear response, or all.
func linearRange(forces []float64, responses []Response) (first, last int, linear bool) {
	const tolerance = 0.1
	clear := func(r Response) bool { return math.Abs(r.Shift) > 3*r.Error }
	shifts := make([]float64, len(forces))
	for i, r := range responses {
		shifts[i] = r.Shift
	}
	widest := 1.4 // a narrower run could not tell a line from a parabola
	for a := range forces {
		for b := a + 1; b < len(forces); b++ {
			_, slope := stat.LinearRegression(forces[a:b+1], shifts[a:b+1], nil, true)
			fits := math.Abs(forces[b]/forces[a]) >= widest
			for i := a; i <= b && fits; i++ {
				line := slope * forces[i]
				fits = clear(responses[i]) && math.Abs(shifts[i]-line) <= math.Hypot(tolerance*line, 2*responses[i].Error)
			}
			if fits && (!linear || math.Abs(forces[b]/forces[a]) > widest || a == first) {
				first, last, linear, widest = a, b, true, math.Abs(forces[b]/forces[a])
			}
		}
	}
	if linear {
		return first, last, true
	}
	if weakest := slices.IndexFunc(responses, clear); weakest >= 0 {
		return weakest, weakest, false
	}
	return 0, len(forces) - 1, false
}
