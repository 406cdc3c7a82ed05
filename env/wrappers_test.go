package env_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/property"
)

func TestTimeLimitTruncatesWithoutTerminating(t *testing.T) {
	for _, last := range []float32{0, 1} {
		e := env.TimeLimit(&clock{}, 2)
		e.Reset(0)
		first, _ := e.Step([]float32{0})
		second, _ := e.Step([]float32{last})
		if first.Done() || !second.Truncated || second.Terminated != (last == 1) {
			t.Errorf("last action %v: steps %+v and %+v", last, first, second)
		}
		if _, err := e.Step([]float32{0}); !errors.Is(err, env.ErrEnded) {
			t.Errorf("a step after the end: %v", err)
		}
	}
	if got := env.TimeLimit(&clock{}, 80).Spec().MaxSteps; got != 50 {
		t.Errorf("a limit of 80 around one of 50 gives %d", got)
	}
}

func TestMomentsMatchGonum(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		xs := rapid.SliceOfN(rapid.Float32Range(-1e4, 1e4), 2, 50).Draw(t, "xs")
		m, wide := env.NewMoments(2), make([]float64, len(xs))
		for i, x := range xs {
			m.Add([]float32{7, x})
			wide[i] = float64(x)
		}
		mean, variance := stat.PopMeanVariance(wide, nil)
		if math.Abs(m.Mean[1]-mean) > 1e-9 || math.Abs(m.Variance[1]-variance) > 1e-9*(1+variance) {
			t.Fatalf("got %+v, want mean %v and variance %v", m, mean, variance)
		}
		rows := []float32{7, 1e9, 7, -1e9}
		if m.Normalize(rows, rows); !slices.Equal(rows, []float32{0, 10, 0, -10}) {
			t.Fatalf("a constant and outliers normalise to %v", rows)
		}
	})
}

func TestRewardsAreScaledAndReturnsAreNot(t *testing.T) {
	v := env.NewVector([]env.Env{env.NormalizeReward(&clock{}, 0.5)}, 0)
	var episode env.Episode
	v.OnEpisode = func(e env.Episode) { episode = e }
	_, _ = v.Step([]float32{0})
	transitions, err := v.Step([]float32{1})
	// Rewards 1 and 2 have the discounted sums 1 and 2.5, whose standard deviation is 0.75.
	if err != nil || math.Abs(transitions[0].Reward-2/0.75) > 1e-6 || episode.Return != 3 {
		t.Errorf("got %+v, %+v, %v", transitions, episode, err)
	}
}

func TestFrozenWrappersUseTheTrainingStatistics(t *testing.T) {
	build := func() env.Env { return env.NormalizeReward(env.NormalizeObservation(&clock{}), 0.5) }
	v := vectorOf(2, 0, build)
	if _, err := v.Step([]float32{0, 0}); err != nil {
		t.Fatal(err)
	}
	judged := build()
	if err := env.Freeze(judged, v.Statistics()); err != nil {
		t.Fatal(err)
	}
	// Training saw 0, 0, 1, 1: mean ½, deviation ½.
	judged.Reset(0)
	for i := 1.0; i < 4; i++ {
		step, err := judged.Step([]float32{0})
		if err != nil || step.Reward != i || math.Abs(float64(step.Obs[0])-(2*i-1)) > 1e-6 {
			t.Errorf("step %v: %+v, %v", i, step, err)
		}
	}
	if env.Freeze(build(), nil) == nil {
		t.Error("a normalised environment was judged without its statistics")
	}
}
