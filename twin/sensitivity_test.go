package twin

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/twin/shots"
	"github.com/gyrogym/gyrogym/twin/tof"
)

// evaluated is the sensitivity of a made-up detector with unit noise, at a cycle of 4 s.
func evaluated(
	detector string, seed uint64, n int, response func(force float64) float64, forces ...float64,
) Sensitivity {
	rng, r := rand.New(rand.NewPCG(seed, 0)), &Result{trial: Trial{Cycle: 4}}
	for _, force := range append([]float64{0}, forces...) {
		scores := make([]float64, n)
		for i := range scores {
			scores[i] = 7 + response(force) + rng.NormFloat64()
		}
		r.scores = append(r.scores, Scores{detector: scores})
		if force != 0 {
			r.trial.Pushes = append(r.trial.Pushes, Push{force, &shots.Set{Shots: make([][]float32, n)}})
		}
	}
	return r.evaluate(context.Background(), detector, nil, Settings{})
}

func TestIntervalsCoverTheTrueSensitivity(t *testing.T) {
	skipIfShort(t)
	covered := 0.0
	for seed := range uint64(100) {
		s := evaluated(Matched, seed, 80, func(f float64) float64 { return -5 * f }, 1, -2)
		if s.Low < 0.4 && *s.High > 0.4 {
			covered++
		}
	}
	wantWithin(t, "the intervals, of 100, that hold √4/5", covered, 88, 99)
}

func TestNoResponseGivesABound(t *testing.T) {
	s := evaluated(COM, 1, 400, func(float64) float64 { return 0 }, 1)
	if s.Value != nil || s.High != nil || !strings.HasPrefix(s.valueText(), "> ") {
		t.Errorf("S is %s", s.valueText())
	}
	wantWithin(t, "the bound", s.Low, 7, 15) // √4 over one to two times 1.96·√(2/400)
}

func TestLinearRangeAndTheForcesOfTheSlope(t *testing.T) {
	forces := []float64{1, 2, 4, 8, 16, 32}
	for name, c := range map[string]struct {
		response func(float64) float64
		linear   *metrology.Interval
		forces   []float64
	}{
		"a line": {func(f float64) float64 { return 2 * f }, &metrology.Interval{High: 32}, forces},
		"saturating": {
			func(f float64) float64 { return 2 * min(f, 17+f/100, 40-f) }, &metrology.Interval{High: 16}, forces[:5],
		},
		"a parabola": {func(f float64) float64 { return f * f / 5 }, nil, forces[2:3]},
		"a hyperbola": {
			func(f float64) float64 { return 3 * (math.Hypot(f, 5) - 5) },
			&metrology.Interval{Low: 8, High: 32}, forces[2:3],
		},
	} {
		s := evaluated(PCA, 1, 300, c.response, forces...)
		if (s.Linear == nil) != (c.linear == nil) || s.Linear != nil && *s.Linear != *c.linear ||
			!slices.Equal(s.Forces, c.forces) {
			t.Errorf("%s: linear over %v with the slope from %v", name, s.Linear, s.Forces)
		}
	}
	s := evaluated(PCA, 1, 300, math.Abs, 3, -3)
	wantWithin(t, "an anomaly score's S under opposite forces", *s.Value, 1.8, 2.2)
}

func TestStabilityIsTheOverlappingAllanDeviationOfReadings(t *testing.T) {
	// The readings of NIST SP 1065.
	s := stability([]float64{892, 809, 823, 798, 671, 644, 883, 903, 677}, 38)
	if !slices.Equal(s.Times, []float64{38, 76}) ||
		math.Abs(s.Allan[0]-91.22945) > 1e-5 || math.Abs(s.Allan[1]-85.95287) > 1e-5 {
		t.Errorf("%v at %v", s.Allan, s.Times)
	}
}

func TestAllanDeviationFallsUntilDriftTurnsIt(t *testing.T) {
	skipIfShort(t)
	m, trial, s := linearModel(), usualTrial(), tof.Default()
	trial.Free = simulate(1000, 0, 6)
	for _, d := range must(m.Sensitivity(t.Context(), trial)).Detectors {
		wantWithin(t, d.Detector+"'s exponent", d.AllanExponent, -0.57, -0.43)
		if d.Turn != nil {
			t.Errorf("%s turns at %g s without drift", d.Detector, *d.Turn)
		}
	}
	s.Drift = 3
	trial.Free = simulateWith(s, 1000, 0, 6)
	r := must(m.Sensitivity(t.Context(), trial))
	for _, d := range r.Detectors {
		if d.Turn == nil {
			t.Errorf("%s does not turn under drift", d.Detector)
		}
	}
	if com := r.of(COM); com.Value != nil {
		t.Errorf("drift passed for a response of com: S = %g", *com.Value)
	}
}

func TestShotsServeOnlyOnce(t *testing.T) {
	skipIfShort(t)
	m, usual := linearModel(), usualTrial()
	mixed := simulate(20, 0, 9)
	mixed.Shots[7] = slices.Clone(trainingShots().Shots[300])
	for mention, trial := range map[string]Trial{
		"shot7 was used for training": {mixed, usual.Pushes, 38},
		"used for calibration":        {usual.Free, []Push{{testForce, calibrationShots()}}, 38},
		"the test set run3":           {usual.Free, []Push{{testForce, usual.Free}}, 38},
		"too few shots":               {simulate(minTest-1, 0, 9), usual.Pushes, 38},
		"a force of 0":                {usual.Free, []Push{{0, usual.Pushes[0].Set}}, 38},
		"cycle":                       {usual.Free, usual.Pushes, 0},
	} {
		_, err := m.Sensitivity(t.Context(), trial)
		wantRefusal(t, err, mention)
	}
	wantRefusal(t, m.Calibrate(t.Context(), mixed, testForce), "shot7 was used for training")
	wantRefusal(t, m.Calibrate(t.Context(), usual.Free, testForce), "no more than noise")
	if m.Calibration != linearState().Calibration {
		t.Error("a failed calibration changed the model")
	}
}

func TestCurveAndReport(t *testing.T) {
	skipIfShort(t)
	m := linearModel()
	r := must(m.Sensitivity(t.Context(), usualTrial()))
	wantRefusal(t, m.AddCurve(t.Context(), r, calibrationShots(), nil, nil), "not the shots")
	must(0, m.AddCurve(t.Context(), r, trainingShots(), calibrationShots(), nil))
	if len(r.Curve) != 3 || r.Curve[0].Shots != 44 ||
		*find(r.Curve[0].Detectors, PCAFocused).Value <= *r.of(PCAFocused).Value {
		t.Errorf("the curve is %v", r.Tables()[2])
	}
	must(json.Marshal(r))
	var page strings.Builder
	must(0, must(m.Report(t.Context(), r, 1e-3)).WriteHTML(&page))
	for _, want := range []string{
		"are simulated", "impulse", "Allan", "against training shots", "Residual of the linear twin",
		r.of(Matched).valueText(),
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}
