package es

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
	"github.com/gyrogym/gyrogym/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func build(spec env.Spec, values settings.Values) (*Agent, error) {
	return New(spec, must(settings.Apply(Defaults(), "agent.", values)), rand.New(rand.NewPCG(1, 2)))
}

// It has no values, and so is not set the probes of learning, which ask for that of a truncated state.
func TestContract(t *testing.T) {
	box := spaces.NewBox(1, 2, 6)
	for _, policy := range []string{"actions", "network", "both"} {
		for update, actions := range map[string][]spaces.Space{"adam": {spaces.Discrete{N: 2}, box}, "lbfgs": {box}} {
			values := settings.Values{"policy": policy, "update": update, "envs": 3, "noise": 0.5}
			for _, space := range actions {
				err := agenttest.Verify(func(spec env.Spec, rng *rand.Rand) (agents.Agent, error) {
					return must(agents.Lookup("es")).New(spec, values, rng)
				}, space)
				if err != nil {
					t.Errorf("%v on %v: %v", values, space, err)
				}
			}
		}
	}
}

func TestASimplexGivesTheSlopeOfAPlane(t *testing.T) {
	slope, parent, member := []float64{3, -1, 0, 0.5, 7}, []float64{1, 2, 3, 4, 5}, make([]float64, 5)
	q := newQuasiNewton(5, Defaults(), false, rand.New(rand.NewPCG(1, 2)))
	returns := make([]float64, q.breed(parent))
	for k := range returns {
		q.offspring(member, parent, k)
		for i, x := range member {
			returns[k] += slope[i] * x
		}
	}
	q.selectFrom(returns, parent, 0)
	if !slices.EqualFunc(q.Slope, slope, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("the slope is %v", q.Slope)
	}
}

func run(t *testing.T, values settings.Values) *train.Run {
	t.Helper()
	r := must(train.New(must(train.Resolve("tuned", values.With("", settings.Values{"run.agent": "es"})))))
	t.Cleanup(func() { _ = r.Close() })
	if err := r.Train(t.Context(), 1, nil); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestItLearns(t *testing.T) {
	for _, c := range []struct {
		values settings.Values
		least  float64
	}{
		{settings.Values{"run.env": "Splitter-v0", "run.steps": 1e5}, 0.9},
		{settings.Values{"run.env": "CartPole-v1", "run.steps": 2e5}, 150},
	} {
		if got := must(run(t, c.values).Evaluate(t.Context())).MeanReturn; got < c.least {
			t.Errorf("%v: the final policy has the mean return %g", c.values, got)
		}
	}
}

func TestItLearnsAListOfDiscreteActions(t *testing.T) {
	want, obs := []float32{2, 0, 1, 1, 2, 0, 0, 2}, []float32{0}
	spec := env.Spec{Observation: spaces.NewBox(1, 0, 1), Action: spaces.Discrete{N: 3}, MaxSteps: len(want)}
	a := must(build(spec, settings.Values{"envs": 1, "noise": 0.5}))
	for step := 0; a.Updates() < 40; step = (step + 1) % len(want) {
		miss := math.Abs(float64(a.Act(obs, true)[0] - want[step]))
		if err := a.Observe(env.Transition{Reward: -miss, Terminated: step+1 == len(want)}); err != nil {
			t.Fatal(err)
		}
	}
	for step, action := range want {
		if got := a.Act(obs, false)[0]; got != action {
			t.Errorf("step %d: the action is %v, want %v", step, got, action)
		}
	}
}

func TestTheCountOfCoresChangesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var returns [2][]float64
	for i, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		values := settings.Values{"run.env": "Accel-v0", "env.duration": 2, "env.q_points": 128, "run.steps": 8000}
		for _, e := range run(t, values).Episodes() {
			returns[i] = append(returns[i], e.Return)
		}
	}
	if len(returns[0]) < 100 || !slices.Equal(returns[0], returns[1]) {
		t.Errorf("one core gave %v, and four %v", returns[0], returns[1])
	}
}

func TestAStageDropsTheGenerationUnderWay(t *testing.T) {
	spec := env.Spec{Observation: spaces.NewBox(1, 0, 1), Action: spaces.NewBox(1, -1, 1), MaxSteps: 1}
	a := must(build(spec, settings.Values{"pairs": 1, "envs": 1}))
	first := slices.Clone(a.Parent)
	play := func(reward float64) (moved bool) {
		a.Act([]float32{0}, true)
		if err := a.Observe(env.Transition{Reward: reward, Terminated: true}); err != nil {
			t.Fatal(err)
		}
		return !slices.Equal(a.Parent, first)
	}
	play(5)
	a.StartStage()
	if got := []bool{play(1), play(2)}; got[0] || !got[1] {
		t.Errorf("after one and two episodes of the new stage, the parent has moved: %v", got)
	}
}

func TestRefusals(t *testing.T) {
	box := env.Spec{Observation: spaces.NewBox(1, 0, 1), Action: spaces.NewBox(1, -1, 1), MaxSteps: 5}
	discrete, drawn, unbounded, endless := box, box, box, box
	discrete.Action, drawn.Chance, endless.MaxSteps = spaces.Discrete{N: 3}, &env.Chance{}, math.MaxInt
	unbounded.Action = spaces.NewBox(1, 0, float32(math.Inf(1)))
	for _, c := range []struct {
		spec   env.Spec
		values settings.Values
		want   string
	}{
		{discrete, settings.Values{"update": "lbfgs"}, "needs Box actions"},
		{drawn, settings.Values{"update": "lbfgs"}, "no chance"},
		{unbounded, nil, "finite bounds"},
		{endless, nil, "too long"},
	} {
		if _, err := build(c.spec, c.values); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %q", c.values, err, c.want)
		}
	}
	if _, err := build(unbounded, nil); !errors.Is(err, agents.ErrUnsupported) {
		t.Errorf("an unbounded box: %v", err)
	}
	var state bytes.Buffer
	if err := must(build(box, nil)).SaveState(&state); err != nil {
		t.Fatal(err)
	}
	if must(build(box, settings.Values{"policy": "network"})).LoadState(&state) == nil {
		t.Error("it took the state of another policy")
	}
}
