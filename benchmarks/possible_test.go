package benchmarks

import (
	"math"
	"math/rand/v2"
	"testing"

	_ "github.com/gyrogym/gyrogym/agents/twopath"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/metrology"
)

func TestAnIntervalHoldsOnlyPossibleScores(t *testing.T) {
	for id, want := range map[string][2]float64{
		"GyroPlaneWave-v0": {0, 2.02}, "Splitter-v0": {0, 1}, "CartPole-v1": {0, 2.02}, toy.Env: {-1.02, 2.02},
	} {
		c := comparison(t, "random", "run.env="+id).Contestants[0]
		got := newRow(c, []Record{{Best: new(0.0)}, {Best: new(0.5)}, {Best: new(1.0)}}).Best
		if math.Abs(got.Low-want[0]) > 0.01 || math.Abs(got.High-want[1]) > 0.01 {
			t.Errorf("%s: got %v, want %v", id, got, want)
		}
	}
}

func TestAnIntervalThatIsCutOffKeepsItsLevel(t *testing.T) {
	const trials, truth = 2000, 0.8
	rng := rand.New(rand.NewPCG(1, 2))
	for _, seeds := range []int{3, 5, 10} {
		scores, held := make([]float64, seeds), 0.0
		for range trials {
			for i := range scores {
				scores[i] = truth + 0.1*rng.NormFloat64()
			}
			if newFigure(scores).within(metrology.Interval{Low: 0, High: 1}).Contains(truth) {
				held++
			}
		}
		t.Logf("%d seeds: %.1f%%", seeds, 100*held/trials)
		if held < 0.93*trials || held > 0.99*trials {
			t.Errorf("%d seeds miss 93 to 99%%", seeds)
		}
	}
}

func TestAScriptPlaysOneEpisode(t *testing.T) {
	c := comparison(t, "two-path", "run.env=GyroPlaneWave-v0", "run.steps=2000")
	c.Seeds = 1
	rows := standingsOf(t, c).Rows
	script, floor := rows[0], rows[1]
	if script.Steps != float64(script.EpisodeSteps) || math.Abs(script.Best.Mean-4.489) > 0.01 || floor.Steps != 2000 {
		t.Errorf("two-path has %v in %v steps, and random took %v", script.Best, script.Steps, floor.Steps)
	}
}
