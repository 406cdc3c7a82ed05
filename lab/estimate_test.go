package lab

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/twopath"
)

func TestEstimatesReachTheBound(t *testing.T) {
	const runs, atoms = 500, 10_000
	f := load(t, "testdata/learned.csv")
	for name, score := range map[string]*task.Result{
		"learned":  must(task.Score(t.Context(), f.Protocol, f.Problem))(t),
		"two-path": must(twopath.Baseline(t.Context(), f.Problem))(t),
	} {
		sensor, truth, counts := score.Sensor(), score.Omega, &Counts{Bins: Bins(score.Experiment)}
		prior := metrology.Interval{Low: truth - sensor.Fringe/12, High: truth + sensor.Fringe/6}
		m := must(NewEstimator(t.Context(), score.Protocol, score.Problem, prior))(t)
		rng, misses, covered := rand.New(rand.NewPCG(6, 1)), make([]float64, runs), 0.0
		for i := range misses {
			counts.Shots = []Shot{drawShot(rng, atoms, score.Wave.Populations(), 0)}
			e := must(m.Estimate(t.Context(), counts, nil))(t)
			misses[i] = e.Value - truth
			if e.Interval.Contains(truth) {
				covered += 100.0 / runs
			}
		}
		bias, spread := stat.MeanStdDev(misses, nil)
		bias /= spread / math.Sqrt(runs)
		spread /= sensor.Sensitivity(score.Value(), atoms)
		t.Logf("%s: bias %.2f standard errors, spread %.3f of the bound, coverage %.1f%%", name, bias, spread, covered)
		if math.Abs(bias) > 3 || math.Abs(spread-1) > 0.1 || covered < 92 || covered > 98 {
			t.Fail()
		}
	}
}

func estimateFrom(t *testing.T, f protocol.File, truth task.Problem, atoms float64, in metrology.Interval) *Estimate {
	counts := rehearse(t, f.Protocol, truth, Rehearsal{Shots: 1, Atoms: atoms}, 7)
	var file bytes.Buffer
	if err := counts.Write(&file); err != nil {
		t.Fatal(err)
	}
	return estimate(t, f, must(ReadCounts(&file, "f"))(t), nil, in)
}

func TestFromOneAtomToABillion(t *testing.T) {
	f := searched(t, 0)
	truth := f.Problem.At(1.234e-4)
	e := estimateFrom(t, f, truth, 1, metrology.Interval{})
	if len(e.Peaks) < 2 || !strings.Contains(e.Warnings[0], "several peaks") {
		t.Errorf("one atom gave the peaks %v and the warnings %q", e.Peaks, e.Warnings)
	}
	e = estimateFrom(t, f, truth, 1e9, metrology.Interval{})
	fisher := must(task.Score(t.Context(), f.Protocol, truth))(t).Value()
	within(t, "the information", e.Fisher, fisher, 0.005)
	within(t, "the deviation", e.Deviation, metrology.CramerRao(fisher, 1e9)/6400, 0.02)
	if math.Abs(e.Value-truth.Omega) > 3.5*e.Deviation || len(e.Warnings) > 0 {
		t.Errorf("%v ± %v, with the warnings %q", e.Value, e.Deviation, e.Warnings)
	}
}

func TestCountsThatDoNotFitAreFlagged(t *testing.T) {
	f := searched(t, 0)
	deeper := f.Problem
	deeper.Depth = 10.3
	for _, truth := range []task.Problem{deeper, f.Problem.At(1e-4)} {
		e := estimateFrom(t, f, truth, 1e4, metrology.Interval{Low: -5e-5, High: 5e-5})
		if e.Fits || !strings.Contains(fmt.Sprint(e.Warnings), "do not fit") {
			t.Errorf("%+v: warnings %q", truth, e.Warnings)
		}
	}
}

func TestOrdersOutsideTheListWereNotLookedFor(t *testing.T) {
	f := searched(t, 0)
	counts := rehearse(t, f.Protocol, f.Problem, Rehearsal{Shots: 1, Atoms: 1e6}, 1)
	middle := counts.Count / 2
	counts.First, counts.Count, counts.Shots[0].Atoms = -2, 4, counts.Shots[0].Atoms[middle-1:middle+3]
	e := estimate(t, f, counts, nil, metrology.Interval{Low: -3e-5, High: 3e-5})
	if math.Abs(e.Value) > 3.5*e.Deviation || len(e.Warnings) > 0 {
		t.Errorf("%v ± %v, with the warnings %q", e.Value, e.Deviation, e.Warnings)
	}
}

func BenchmarkEstimateOmega(b *testing.B) {
	f := searched(b, 0)
	counts := rehearse(b, f.Protocol, f.Problem, Rehearsal{Shots: 1, Atoms: 1e4}, 1)
	for _, half := range []float64{5e-4, 5e-3} {
		b.Run(fmt.Sprint(half), func(b *testing.B) {
			for b.Loop() {
				estimate(b, f, counts, nil, metrology.Interval{Low: -half, High: half})
			}
		})
	}
}
