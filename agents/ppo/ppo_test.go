package ppo

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

var tiny = env.Spec{Observation: spaces.NewBox(1, -1, 1), Action: spaces.Discrete{N: 2}}

func build(t *testing.T, values settings.Values) *Agent {
	t.Helper()
	s, err := settings.Apply(Defaults(), "agent.", values)
	if err != nil {
		t.Fatal(err)
	}
	a, err := New(tiny, s, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// The registry's test covers the defaults.
func TestSizesThatDoNotDivide(t *testing.T) {
	agenttest.Check(t, "ppo", settings.Values{
		"envs":                  3,
		"horizon":               37,
		"batch_size":            33,
		"epochs":                2,
		"hidden":                "19",
		"activation":            "relu",
		"learning_rate":         0.01,
		"anneal_steps":          50000,
		"entropy":               0.01,
		"imitate_weight":        0.1,
		"normalize_observation": false,
		"normalize_reward":      false,
	})
}

func TestATimeLimitIsNotTheEnd(t *testing.T) {
	for _, c := range []struct {
		terminated, truncated bool
		want                  float64
	}{{false, true, 10}, {true, false, 1}, {true, true, 1}} {
		a := build(t, settings.Values{"envs": 1, "horizon": 4, "hidden": "", "normalize_observation": false})
		// The critic is linear and starts without a bias, so some observation has the value 10.
		next := []float32{10 / a.critic.Forward([]float32{1})[0]}
		action := a.Act([]float32{0}, true)
		if err := a.Observe(
			env.Transition{Action: action, Reward: 1, Next: next, Terminated: c.terminated, Truncated: c.truncated},
		); err != nil {
			t.Fatal(err)
		}
		target := []float64{0}
		if estimateAdvantages(
			target,
			a.Rollout.Steps[:1],
			[]float64{0},
			1,
			0.9,
			0.95,
		); math.Abs(
			target[0]-c.want,
		) > 1e-5 {
			t.Errorf("%+v: the target is %v", c, target[0])
		}
	}
}

func TestAdvantagesAreSumsOfDeltasWithinAnEpisode(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		envs, unit := rapid.IntRange(1, 3).Draw(t, "envs"), rapid.Float64Range(0, 1)
		size, gamma, lambda := envs*rapid.IntRange(1, 8).Draw(t, "horizon"), unit.Draw(t, "γ"), unit.Draw(t, "λ")
		steps, values, got := make(
			[]step,
			size,
		), rapid.SliceOfN(unit, size, size).
			Draw(t, "values"),
			make(
				[]float64,
				size,
			)
		for i := range steps {
			steps[i] = step{
				Reward: unit.Draw(t, "r"),
				Cut:    i >= size-envs || rapid.Bool().Draw(t, "cut"),
				Beyond: unit.Draw(t, "beyond"),
			}
		}
		estimateAdvantages(got, steps, values, envs, gamma, lambda)
		for start := range steps {
			want, weight, i := 0.0, 1.0, start
			for ; !steps[i].Cut; i, weight = i+envs, weight*gamma*lambda {
				want += weight * (steps[i].Reward + gamma*values[i+envs] - values[i])
			}
			want += weight * (steps[i].Reward + gamma*steps[i].Beyond - values[i])
			if math.Abs(got[start]-want) > 1e-12 {
				t.Fatalf("step %d: got %v, want %v", start, got[start], want)
			}
		}
	})
}

func TestGradientsByFiniteDifferences(t *testing.T) {
	const byLogProb, byEntropy, h = 0.7, -0.3, 1.0 / 256
	discrete, _ := newDistribution(spaces.Discrete{N: 3}, 0)
	box, _ := newDistribution(spaces.NewBox(3, 0, 1), 0.6)
	logStd := box.(*gaussian).logStd
	output := []float32{0.25, -1, 0.5}
	for _, c := range []struct {
		policy  distribution
		draw    []float32
		entropy func() float64
		own     *nn.Tensor
	}{
		{discrete, []float32{1}, func() (h float64) {
			for k := range output {
				logP := discrete.logProb([]float32{float32(k)}, output)
				h -= math.Exp(logP) * logP
			}
			return h
		}, nn.NewVector(0)},
		{box, []float32{1, -0.5, 0}, func() float64 {
			return float64(logStd.Value[0] + logStd.Value[1] + logStd.Value[2])
		}, logStd},
	} {
		objective := func() float64 { return byEntropy*c.entropy() + byLogProb*c.policy.logProb(c.draw, output) }
		dOutput := make([]float32, len(output))
		objective()
		c.policy.gradient(dOutput, c.draw, byLogProb, byEntropy)
		for _, pair := range [][2][]float32{{output, dOutput}, {c.own.Value, c.own.Grad}} {
			for i, x := range pair[0] {
				pair[0][i] = x + h
				above := objective()
				pair[0][i] = x - h
				want := (above - objective()) / (2 * h)
				if pair[0][i] = x; math.Abs(float64(pair[1][i])-want) > 1e-3 {
					t.Errorf("%T: gradient %d is %v, want %v", c.policy, i, pair[1][i], want)
				}
			}
		}
	}
}

func TestSamplesFollowTheSoftmax(t *testing.T) {
	policy, _ := newDistribution(spaces.Discrete{N: 3}, 0)
	rng, action, shares := rand.New(rand.NewPCG(1, 2)), []float32{0}, make([]float64, 3)
	for range 20000 {
		policy.sample(action, action, []float32{0, math.Ln2, 2 * math.Ln2}, rng)
		shares[int(action[0])] += 1.0 / 20000
	}
	if !slices.EqualFunc(
		shares,
		[]float64{1. / 7, 2. / 7, 4. / 7},
		func(a, b float64) bool { return math.Abs(a-b) < 0.01 },
	) {
		t.Errorf("shares %v", shares)
	}
}

func TestImitatesTheBestEpisodeAlone(t *testing.T) {
	// With γ = 0, neither episode's first action has an advantage: only imitation can prefer one.
	a := build(t, settings.Values{"envs": 1, "horizon": 64, "gamma": 0, "imitate_weight": 1})
	first, second := []float32{-1}, []float32{1}
	for range 200 {
		choice := a.Act(first, true)[0]
		err := a.Observe(env.Transition{Obs: first, Action: []float32{choice}, Next: second})
		last := env.Transition{Obs: second, Action: a.Act(second, true), Reward: float64(choice), Terminated: true}
		if err = errors.Join(err, a.Observe(last)); err != nil {
			t.Fatal(err)
		}
	}
	chance := math.Exp(a.policy.logProb([]float32{1}, a.actor.Forward(a.normalize(a.row, first))))
	if a.Best.Return != 1 || !slices.Equal(a.Best.Obs, []float32{-1, 1}) || chance < 0.9 {
		t.Errorf("the best episode is %+v, and the chance of its first action %v", a.Best, chance)
	}
}

func TestDivergenceIsReported(t *testing.T) {
	a := build(t, settings.Values{"envs": 1, "horizon": 1, "normalize_reward": false})
	err := a.Observe(env.Transition{Action: a.Act([]float32{1}, true), Reward: 1e300, Terminated: true})
	if !errors.Is(err, agents.ErrDiverged) {
		t.Errorf("got %v", err)
	}
}

func TestAHugeRolloutIsRefused(t *testing.T) {
	s := Defaults()
	s.Envs, s.Horizon = 4096, 1_000_000
	if _, err := New(tiny, s, nil); !input.Is(err) || !strings.Contains(err.Error(), "agent.horizon") {
		t.Errorf("got %v", err)
	}
}

func TestTrainingAllocatesNothing(t *testing.T) {
	a := build(t, settings.Values{"envs": 1, "horizon": 16, "epochs": 1})
	obs := []float32{1}
	allocations := testing.AllocsPerRun(3, func() {
		for i := range 16 {
			if err := a.Observe(
				env.Transition{Action: a.Act(obs, true), Reward: 1, Next: obs, Truncated: i == 5},
			); err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations in a rollout", allocations)
	}
}

// BenchmarkCartPole has the settings of the table sb3, and then ten times its width or its rollout.
func BenchmarkCartPole(b *testing.B) {
	sb3 := settings.Values{
		"envs":                  1,
		"horizon":               2048,
		"batch_size":            64,
		"learning_rate":         3e-4,
		"normalize_observation": false,
		"normalize_reward":      false,
	}
	b.Run("sb3", func(b *testing.B) { agenttest.Benchmark(b, "ppo", sb3, "CartPole-v1", 4096) })
	b.Run("wide", func(b *testing.B) {
		agenttest.Benchmark(b, "ppo", sb3.With("", settings.Values{"hidden": "640,640"}), "CartPole-v1", 2048)
	})
	b.Run("long", func(b *testing.B) {
		agenttest.Benchmark(b, "ppo", sb3.With("", settings.Values{"envs": 10}), "CartPole-v1", 20480)
	})
}
