package beam

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

func TestHighest(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.SampledFrom([]float64{unfit, 0, 1, 2, 2.5, 3, 7})).Draw(t, "values")
		k := rapid.IntRange(1, 20).Draw(t, "k")
		var got []float64
		for _, i := range new(ranking).highest(values, k) {
			got = append(got, values[i])
		}
		want := slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(v float64) bool { return v == unfit })
		if slices.Sort(got); !slices.Equal(got, want[max(0, len(want)-k):]) {
			t.Fatalf("got %v", got)
		}
	})
}

func modelOf(t *testing.T, id string, values settings.Values) shaken.Model {
	t.Helper()
	spec, err := env.Describe(id, values)
	if err != nil {
		t.Fatal(err)
	}
	return spec.Model.(shaken.Model)
}

func short(t *testing.T, values settings.Values) shaken.Model {
	return modelOf(t, "Gyro-v0", settings.Values{"sigma_p": 0, "duration": 10, "q_points": 16}.With("", values))
}

// A beam that is wide enough to drop nothing must find what trying every protocol finds.
func TestAWideWindowIsExhaustive(t *testing.T) {
	const from, to, all = 20, 24, 81
	for _, model := range []shaken.Model{
		short(t, nil), short(t, settings.Values{"sigma_p": 0.1}),
		short(t, settings.Values{"reject_tilt": true, "omega_range": 1e-4, "cases": 3}),
		modelOf(t, "Mirror-v0", settings.Values{"steps": 40}),
	} {
		s, rng := searcher{times: model.TimeGrid(), steps: new(int)}, rand.New(rand.NewPCG(1, 0))
		s.setGrid(model.Problem, model.Grid())
		rates := make([]float64, 40)
		for i := range rates {
			rates[i] = s.rate(node(rng.Int32N(3)))
		}
		var every [][]float64
		for digits := range node(all) {
			for i := from; i < to; i, digits = i+1, digits/3 {
				rates[i] = s.rate(digits)
			}
			every = append(every, slices.Clone(rates))
		}
		want, value := s.best(t.Context(), every, 1)
		objective := func(int) task.Potential { return task.Potential{Classical: 1} }
		got := s.search(t.Context(), rates, window{from, to, all, objective, true, false}, 1)
		if guided := slices.Max(s.potentials); !reflect.DeepEqual(got, want) || math.Abs(guided/value-1) > 1e-3 {
			t.Errorf("found %v with %v, not %v with %v", got, guided, want, value)
		}
	}
}

func plan(ctx context.Context, t *testing.T, model shaken.Model, s Settings, rounds int) *agent {
	t.Helper()
	e, err := model.NewEnv()
	if err != nil {
		t.Fatal(err)
	}
	built, err := newAgent(e.Spec(), s, rand.New(rand.NewPCG(3, 0)))
	if err != nil {
		t.Fatal(err)
	}
	a := built.(*agent)
	for range rounds {
		const budget = 1_000_000
		if round, err := a.Plan(ctx, e, budget); err != nil || round.Steps > budget {
			t.Fatal(round, err)
		}
	}
	return a
}

func TestItPlansAlikeOnAnyCountOfCores(t *testing.T) {
	model, s := modelOf(t, "GyroPlaneWave-v0", nil), Settings{Width: 100000, WindowWidth: 30, Patience: 1}
	if testing.Short() {
		model, s.Width = short(t, nil), 200
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	several := plan(t.Context(), t, model, s, 5)
	runtime.GOMAXPROCS(1)
	if one := plan(t.Context(), t, model, s, 5); !slices.Equal(one.Rates, several.Rates) {
		t.Error("the plans differ")
	}
	result, err := task.Score(t.Context(), lattice.FromRates(several.Rates, 0.25), model.Problem)
	if err != nil || math.Abs(several.Best/result.Value()-1) > 0.01 || !testing.Short() && result.Value() < 40 {
		t.Errorf("it found %v, converged %+v, %v", several.Best, result.Figures, err)
	}
}

func TestACancelledRoundLeavesAPlan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a := plan(ctx, t, short(t, nil), Settings{Width: 100, WindowWidth: 10}, 2)
	if len(a.Rates) != 40 || a.steps > 0 {
		t.Errorf("%d rates after %d steps", len(a.Rates), a.steps)
	}
}

func TestAHugeBeamIsRefused(t *testing.T) {
	e, _ := env.Make("Gyro-v0", nil)
	_, err := newAgent(e.Spec(), Settings{Width: 1e7, WindowWidth: 1}, rand.New(rand.NewPCG(3, 0)))
	if !input.Is(err) || !strings.Contains(err.Error(), "agent.width") {
		t.Errorf("got %v", err)
	}
}

func TestATailReachesTheSameEndFromEveryTick(t *testing.T) {
	model := short(t, nil)
	s := task.NewStepper(model.Problem, model.TimeGrid(), model.Grid())
	rates := slices.Repeat([]float64{16, 0, -16, 16, 0}, 8)
	var (
		rest   tail
		values []float64
	)
	rest.prepare(s, rates, 0, 37)
	states := s.NewStates(2)
	s.Reset(states[0])
	for tick := 1; tick <= 37; tick++ {
		s.Step(states[1], states[0], rates[tick-1])
		slices.Reverse(states)
		rest.compose(s, rates, tick)
		s.Propagate(states[1], states[0], &rest.propagator)
		values = append(values, 0)
		s.Measure(values[tick-1:], states[1], task.Potential{Classical: 1})
	}
	if slices.Min(values) <= 0 || slices.Max(values)/slices.Min(values) > 1.001 {
		t.Errorf("the objectives are %v", values)
	}
}
