package metrology

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestStrataMatchValuesWorkedOutByHand(t *testing.T) {
	a, b := Strata{{0, 1, 2}, {3, 7, 100}}, Strata{{1, 1, 5}, {0, 2, 7}}
	for name, c := range map[string][2]float64{
		"(1/2 + 2 + 3 + 7/2) / 3":  {a.InterquartileMean(), 3},
		"the middle half of eight": {Strata{{8, 1, 2, 3}, {4, 5, 6, 70}}.InterquartileMean(), 4.5},
		"three of six lie above 2": {a.ShareAbove(2), 0.5},
		"a wins 3 and 7.5 of 9":    {a.Improvement(b), 10.5 / 18},
		"and b the rest":           {b.Improvement(a), 7.5 / 18},
		"a ties with itself":       {a.Improvement(a), 0.5},
		// Winsorised, the tasks are 1, 1, 2 and 3, 7, 7, with the variances 1/3 and 16/3.
		"degrees of freedom": {a.degreesOfFreedom(), 2 * 17 / math.Sqrt(257)},
	} {
		if math.Abs(c[0]-c[1]) > 1e-12 {
			t.Errorf("%s: got %v, not %v", name, c[0], c[1])
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	// One of 0 and 2 is drawn, so the standard error is 1; Student's t for one degree of freedom is 12.706.
	if got := (Strata{{0, 2}}).InterquartileInterval(rng, 0.95); math.Abs(got.High-13.706) > 0.05 {
		t.Errorf("0 and 2 gave %v", got)
	}
	// Wilson's for 6 wins in 6 starts at 1/(1 + 1.96²/6).
	got := Strata{{4, 5, 6}}.ImprovementInterval(Strata{{1, 2, 3}}, rng, 0.95)
	if math.Abs(got.Low-0.6097) > 1e-4 || math.Abs(got.High-1) > 1e-12 {
		t.Errorf("a clean win gave %v", got)
	}
	if got := (Strata{{1}, {2}}).InterquartileInterval(rng, 0.95); !math.IsNaN(got.Low) {
		t.Errorf("one run a task gave %v", got)
	}
}

// normalTasks have normal scores, with these means and standard deviations.
type normalTasks struct{ means, spreads [6]float64 }

var scenarios = map[string]normalTasks{
	"alike":       {[6]float64{}, [6]float64{1, 1, 1, 1, 1, 1}},
	"overlapping": {[6]float64{0, 0.1, 0.3, 0.4, 0.6, 0.9}, [6]float64{0.05, 0.1, 0.15, 0.1, 0.2, 0.05}},
	"apart":       {[6]float64{0, 1, 2, 3, 4, 5}, [6]float64{0.1, 0.1, 0.1, 0.1, 0.1, 0.1}},
	"one noisy":   {[6]float64{0, 1, 2, 3, 4, 5}, [6]float64{0.1, 0.1, 0.3, 0.1, 0.1, 0.1}},
}

// draw returns so many runs of each task, shifted by so many standard deviations.
func (n normalTasks) draw(rng *rand.Rand, runs int, shift float64) (s Strata) {
	for i, mean := range n.means {
		scores := make([]float64, runs)
		for j := range scores {
			scores[j] = mean + n.spreads[i]*(shift+rng.NormFloat64())
		}
		s = append(s, scores)
	}
	return s
}

// checkCoverage tries both intervals on six tasks with three and five runs, as the benchmark's suites have.
func checkCoverage(t *testing.T, trials int, names []string, shifts []float64) {
	check := func(name string, runs int, holds func(*rand.Rand) bool) {
		rng, held := rand.New(rand.NewPCG(1, 2)), 0.0
		for range trials {
			if holds(rng) {
				held += 100 / float64(trials)
			}
		}
		t.Logf("%s, %d runs: %.1f%%", name, runs, held)
		if held < 93 || held > 99 {
			t.Errorf("%s with %d runs misses 93 to 99%%", name, runs)
		}
	}
	for _, runs := range []int{3, 5} {
		for _, name := range names {
			tasks := scenarios[name]
			truth := tasks.draw(rand.New(rand.NewPCG(3, 4)), 50_000, 0).InterquartileMean()
			check(name, runs, func(rng *rand.Rand) bool {
				return tasks.draw(rng, runs, 0).InterquartileInterval(rng, 0.95).Contains(truth)
			})
		}
		for _, shift := range shifts {
			tasks, truth := scenarios["overlapping"], distuv.UnitNormal.CDF(shift/math.Sqrt2)
			check(fmt.Sprintf("improvement %.2f", truth), runs, func(rng *rand.Rand) bool {
				better, worse := tasks.draw(rng, runs, shift), tasks.draw(rng, runs, 0)
				return better.ImprovementInterval(worse, rng, 0.95).Contains(truth)
			})
		}
	}
}

func TestStratifiedIntervalsHoldTheirLevel(t *testing.T) {
	checkCoverage(t, 600, []string{"overlapping"}, []float64{0.5})
}
