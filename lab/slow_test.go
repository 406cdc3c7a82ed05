//go:build slow

package lab

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

func TestEstimateFromPixels(t *testing.T) {
	for resolution, kept := range map[float64]float64{0: 0.91, 0.02: 0.99} {
		f := searched(t, 0.1)
		f.Problem = must(f.Problem.With(settings.Values{"resolution": resolution}))(t)
		truth := f.Problem.At(5e-6)
		e := estimateFrom(t, f, truth, 1e7, metrology.Interval{Low: -1e-5, High: 2e-5})
		fisher := must(task.Score(t.Context(), f.Protocol, truth))(t).Value()
		within(t, "the information in pixels", e.Fisher, kept*fisher, 0.03)
		if math.Abs(e.Value-truth.Omega) > 3.5*e.Deviation || len(e.Warnings) > 0 {
			t.Errorf("resolution %v: %v ± %v, with the warnings %q", resolution, e.Value, e.Deviation, e.Warnings)
		}
	}
}

func TestIntervalsHoldTheTruthInAnImperfectApparatus(t *testing.T) {
	const experiments, shots, atoms = 200, 100, 4e4
	f := robust(t)
	truth := f.Problem.At(1.6e-6)
	truth.Depth, truth.Acceleration = 10.3, milliradian
	// The truth comes from another interpolation than the estimator's, in float64.
	source := must(task.NewExperiment(t.Context(), f.Protocol, truth))(t)
	source.Problem = source.WithSensor(func(s *task.Sensor) { s.Parameter, s.Fringe = lattice.Depth, 1 })
	counts := &Counts{Bins: Bins(source), Shots: make([]Shot, shots)}
	byDepth := must(NewResponse(t.Context(), source, counts.Bins, metrology.Interval{Low: 9.8, High: 10.8}))(t)

	m := must(NewEstimator(t.Context(), f.Protocol, f.Problem, aFringe))(t)
	rng := rand.New(rand.NewPCG(3, 3))
	var misses, errors []float64
	var covered, warned float64
	for range experiments {
		for i := range counts.Shots {
			counts.Shots[i] = drawShot(rng, atoms, byDepth.At(truth.Depth*(1+jittered(rng, 0.01)), nil), 30)
		}
		e := must(m.Estimate(t.Context(), counts, nil))(t)
		misses, errors = append(misses, e.Value-truth.Omega), append(errors, e.Deviation)
		if e.Interval.Contains(truth.Omega) {
			covered++
		}
		warned += float64(len(e.Warnings))
	}
	fisher := must(task.Score(t.Context(), f.Protocol, f.Problem))(t).Value()
	bound := f.Problem.Sensor().Sensitivity(fisher, shots*atoms)
	bias, spread := stat.MeanStdDev(misses, nil)
	stated := stat.Mean(errors, nil)
	t.Logf("coverage %.1f%%; in units of the bound: bias %.2f, spread %.2f, stated error %.2f; %v warnings",
		100*covered/experiments, bias/bound, spread/bound, stated/bound, warned)
	if covered < 0.92*experiments || covered > 0.98*experiments || max(spread, stated) > 2*bound || warned > 4 {
		t.Fail()
	}
}

func TestCalibrationFindsFarApparatuses(t *testing.T) {
	p, u := usual(t)
	plan := must(NewPlan(t.Context(), p, u, 16))(t)
	wanted, worst := map[string]float64{"depth": 0.002, "sigma_p": 0.03, "bandwidth": 0.03}, map[string]float64{}
	var pulls []float64
	for corner := range 8 {
		hidden := settings.Values{
			"depth": []float64{8.5, 11.5}[corner&1], "sigma_p": []float64{0.05, 0.2}[corner>>1&1],
			"bandwidth": []float64{24.7, 98.6}[corner>>2],
		}
		c := must(Calibrate(t.Context(), runProbes(t, plan.Probes, hidden, 0, uint64(corner)), u))(t)
		for _, f := range c.Fitted {
			truth := hidden[f.Key].(float64)
			within(t, f.Key, f.Value, truth, wanted[f.Key])
			worst[f.Key] = max(worst[f.Key], 100*math.Abs(f.Value/truth-1))
			pulls = append(pulls, math.Pow((f.Value-truth)/f.Deviation, 2))
		}
		if len(c.Warnings) > 0 {
			t.Errorf("%v: %q", hidden, c.Warnings)
		}
	}
	pull := math.Sqrt(stat.Mean(pulls, nil))
	t.Logf("the worst misses in %%: %.3v; the rms miss is %.2f of the stated errors", worst, pull)
	within(t, "the misses over the errors", pull, 1, 0.4)
}

func TestCalibrationFindsATilt(t *testing.T) {
	p, u := usual(t, "tilt")
	plan := must(NewPlan(t.Context(), p, u, 16))(t)
	hidden := settings.Values{"depth": 9.2, "sigma_p": 0.07, "bandwidth": 35.0, "acceleration": 2 * milliradian}
	c := must(Calibrate(t.Context(), runProbes(t, plan.Probes, hidden, 0, 1), u))(t)
	for _, f := range c.Fitted {
		holds(t, f.Key, f.Value, f.Deviation, hidden[f.Key].(float64))
	}
	if tilt := c.Fitted[3].Deviation / milliradian; tilt > 0.2 || !c.Fits {
		t.Errorf("the tilt is known to %v mrad: %q", tilt, c.Warnings)
	}
}
