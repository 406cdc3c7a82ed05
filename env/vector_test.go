package env_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/spaces"
)

// A clock shows its step number in one reused slice, pays it as the reward, and terminates on action 1.
type clock struct {
	obs   [1]float32
	drift float32 // the share of the step number that survives Reset
	bonus float64 // a share of the reward
}

func (c *clock) Spec() env.Spec {
	return env.Spec{Observation: spaces.NewBox(1, 0, 100), Action: spaces.Discrete{N: 2}, MaxSteps: 50}
}

func (c *clock) Reset(uint64) []float32 {
	c.obs[0] *= c.drift
	return c.obs[:]
}

func (c *clock) Step(action []float32) (env.Step, error) {
	c.obs[0]++
	return env.Step{Obs: c.obs[:], Reward: float64(c.obs[0]) * (1 + c.bonus), Terminated: action[0] == 1}, nil
}

func vectorOf(n int, seed uint64, build func() env.Env) *env.Vector {
	envs := make([]env.Env, n)
	for i := range envs {
		envs[i] = build()
	}
	return env.NewVector(envs, seed)
}

func cartPole() env.Env {
	e, err := env.Make("CartPole-v1", nil)
	if err != nil {
		panic(err)
	}
	return e
}

func normalized() env.Env { return env.NormalizeReward(env.NormalizeObservation(cartPole()), 0.9) }

// trace plays random actions, and returns everything that a learner would see.
func trace(t rapid.TB, v *env.Vector, steps int, seed uint64) string {
	var seen strings.Builder
	v.OnEpisode = func(e env.Episode) { fmt.Fprintln(&seen, e.Return, e.Steps) }
	rng, actions := rand.New(rand.NewPCG(seed, 0)), make([]float32, v.Len())
	for range steps {
		for i := range actions {
			actions[i] = float32(rng.IntN(2))
		}
		transitions, err := v.Step(actions)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(&seen, transitions, v.Obs())
	}
	return seen.String()
}

func TestResetKeepsTheFinalObservationAndIsNoStep(t *testing.T) {
	v := vectorOf(2, 0, func() env.Env { return env.TimeLimit(&clock{}, 3) })
	var episodes []string
	v.OnEpisode = func(e env.Episode) {
		inner, _ := env.As[*clock](e.Env)
		episodes = append(episodes, fmt.Sprint(e.Return, e.Steps, e.Actions, inner.obs))
	}
	for i, step := range []struct {
		actions []float32
		want    string
	}{
		{[]float32{0, 0}, "[{[0] [0] 1 [1] false false} {[0] [0] 1 [1] false false}] [1 1]"},
		{[]float32{0, 1}, "[{[1] [0] 2 [2] false false} {[1] [1] 2 [2] true false}] [2 0]"},
		{[]float32{0, 0}, "[{[2] [0] 3 [3] false true} {[0] [0] 1 [1] false false}] [0 1]"},
		{[]float32{0, 0}, "[{[0] [0] 1 [1] false false} {[1] [0] 2 [2] false false}] [1 2]"},
	} {
		transitions, err := v.Step(step.actions)
		if got := fmt.Sprint(transitions, v.Obs()); err != nil || got != step.want {
			t.Fatalf("step %d: got %s, %v; want %s", i, got, err, step.want)
		}
	}
	if want := []string{"3 2 [0 1] [2]", "6 3 [0 0 0] [3]"}; !slices.Equal(episodes, want) {
		t.Errorf("episodes: got %q, want %q", episodes, want)
	}
}

func TestSeedsDecideEveryEpisode(t *testing.T) {
	v := vectorOf(2, 7, cartPole)
	if obs := v.Obs(); slices.Equal(obs[:4], obs[4:]) {
		t.Error("two environments start alike")
	}
	first := trace(t, v, 100, 0)
	if trace(t, vectorOf(2, 7, cartPole), 100, 0) != first || trace(t, vectorOf(2, 8, cartPole), 100, 0) == first {
		t.Error("the seed does not decide the episodes")
	}
}

func TestOneBadActionMovesNothing(t *testing.T) {
	v := vectorOf(2, 0, cartPole)
	for _, actions := range [][]float32{{0, 2}, {0}, {0, 0, 0}} {
		if _, err := v.Step(actions); !errors.Is(err, env.ErrAction) {
			t.Errorf("%v: got %v", actions, err)
		}
	}
	if trace(t, v, 5, 0) != trace(t, vectorOf(2, 0, cartPole), 5, 0) {
		t.Error("an environment moved")
	}
}

func TestFaultyEnvironmentsAreNamed(t *testing.T) {
	for want, e := range map[string]env.Env{"MaxSteps": &clock{}, "reward NaN": &clock{bonus: math.NaN()}} {
		v := env.NewVector([]env.Env{e}, 0)
		var err error
		for i := 0; i < 50 && err == nil; i++ {
			_, err = v.Step([]float32{0})
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestResumesExactly(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		n, build := rapid.IntRange(1, 3).Draw(t,
			"n"), rapid.SampledFrom([]func() env.Env{cartPole, normalized}).Draw(t, "env")
		unbroken, resumed := vectorOf(n, rapid.Uint64().Draw(t, "seed"), build), vectorOf(n, 0, build)
		trace(t, unbroken, rapid.IntRange(0, 60).Draw(t, "steps"), 1)
		var state bytes.Buffer
		if err := errors.Join(unbroken.SaveState(&state), resumed.LoadState(&state)); err != nil {
			t.Fatal(err)
		}
		if trace(t, resumed, 40, 2) != trace(t, unbroken, 40, 2) {
			t.Fatal("the resumed environments went another way")
		}
	})
}

func TestRefusesAStateThatItCannotRestore(t *testing.T) {
	drifting := env.NewVector([]env.Env{&clock{drift: 1}}, 0)
	if _, err := drifting.Step([]float32{0}); err != nil {
		t.Fatal(err)
	}
	for want, pair := range map[string][2]*env.Vector{
		"not deterministic":    {drifting, drifting},
		"3 environments":       {vectorOf(2, 0, cartPole), vectorOf(3, 0, cartPole)},
		"normalising wrappers": {vectorOf(1, 0, normalized), vectorOf(1, 0, cartPole)},
	} {
		var state bytes.Buffer
		if err := errors.Join(pair[0].SaveState(&state), pair[1].LoadState(&state)); !strings.Contains(fmt.Sprint(err),
			want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	v, actions := vectorOf(4, 0, normalized), make([]float32, 4)
	hundred := func() {
		for range 100 {
			if _, err := v.Step(actions); err != nil {
				t.Fatal(err)
			}
		}
	}
	if n := testing.AllocsPerRun(5, hundred); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkVectorStep(b *testing.B) {
	for _, n := range []int{8, 80} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			v, actions := vectorOf(n, 0, cartPole), make([]float32, n)
			for b.Loop() {
				if _, err := v.Step(actions); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
