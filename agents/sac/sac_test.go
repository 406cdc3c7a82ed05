package sac

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

func stream() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func build(t *testing.T, box spaces.Box, values settings.Values) *Agent {
	t.Helper()
	s, err := settings.Apply(Defaults(), "agent.", values)
	if err != nil {
		t.Fatal(err)
	}
	a, err := New(env.Spec{Observation: spaces.NewBox(1, -1, 1), Action: box}, s, stream())
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// The registry's test covers the defaults.
func TestSizesThatDoNotDivide(t *testing.T) {
	agenttest.Check(
		t,
		"sac",
		settings.Values{
			"hidden":        "19",
			"batch_size":    33,
			"update_every":  3,
			"replay_size":   301,
			"warmup":        0,
			"learning_rate": 0.01,
			"lag":           20,
		},
	)
}

func TestATimeLimitIsNotTheEnd(t *testing.T) {
	for _, c := range []struct {
		terminated, truncated bool
		want                  float64
	}{{false, true, 10}, {true, false, 1}, {true, true, 1}} {
		a := build(t, spaces.NewBox(1, -1, 1), settings.Values{"gamma": 0.9, "batch_size": 1, "hidden": ""})
		// The lower of the two targets counts.
		for k, value := range []float32{12, 10} {
			fit(a.learner.critics[k].target, value)
		}
		zero := []float32{0}
		a.learner.replay.Add(
			env.Transition{
				Obs:        zero,
				Action:     zero,
				Reward:     1,
				Next:       zero,
				Terminated: c.terminated,
				Truncated:  c.truncated,
			},
		)
		a.learner.Draw(a.rng)
		a.learner.propose()
		a.learner.evaluate()
		if y := a.learner.target(0); math.Abs(float64(y)-c.want) > 1e-4 {
			t.Errorf("%+v: the target is %v", c, y)
		}
	}
}

// fit makes a linear critic give one value for every action at the observation 0.
func fit(critic *nn.Network, value float32) {
	optimizer := nn.NewSGD(0.5, 0, critic)
	q := critic.Forward([]float32{0, -1, 0, 1})
	critic.Backward([]float32{q[0] - value, q[1] - value}, nil)
	optimizer.Step()
}

func TestDensityIsThatOfASquashedNormal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		mean, logStd := rapid.Float32Range(-1, 1).Draw(t, "μ"), rapid.Float32Range(-2, 0).Draw(t, "ln σ")
		d := newDraws(1, 1)
		d.drawNoise(stream())
		d.sample([]float32{mean, logStd})
		action, normal := float64(d.actions[0]), distuv.Normal{Mu: float64(mean), Sigma: math.Exp(float64(logStd))}
		if want := normal.LogProb(
			math.Atanh(action),
		) - math.Log(
			1-action*action,
		); math.Abs(
			float64(d.logProbs[0])-want,
		) > 1e-3 {
			t.Fatalf("got %v, want %v", d.logProbs[0], want)
		}
	})
}

func TestGradientByFiniteDifferences(t *testing.T) {
	const byLogProb, h = 0.3, 1.0 / 128
	d, outputs, dActions := newDraws(2, 2), []float32{0.5, -1, -0.5, 0.25, 0, 2, -11, -1}, []float32{1, -2, 0.5, 3}
	objective := func() float32 {
		d.drawNoise(stream())
		d.sample(outputs)
		sum := byLogProb * (d.logProbs[0] + d.logProbs[1])
		for i, action := range d.actions {
			sum += dActions[i] * action
		}
		return sum
	}
	got := make([]float32, len(outputs))
	objective()
	d.gradient(got, dActions, byLogProb)
	for i, x := range outputs {
		outputs[i] = x + h
		above := objective()
		outputs[i] = x - h
		want := (above - objective()) / (2 * h)
		if outputs[i] = x; math.Abs(float64(got[i]-want)) > 1e-3 {
			t.Errorf("gradient %d is %v, want %v", i, got[i], want)
		}
	}
}

func TestFindsTheBestOfTwoCoordinatesAtTheTargetEntropy(t *testing.T) {
	a := build(
		t,
		spaces.Box{Low: []float32{0, -4}, High: []float32{2, 0}},
		settings.Values{"hidden": "32,32", "batch_size": 64, "warmup": 200, "learning_rate": 5e-3},
	)
	obs := []float32{1}
	for range 2500 {
		action := a.Act(obs, true)
		reward := -math.Pow(float64(action[0])-1.5, 2) - math.Pow(float64(action[1])+3, 2)
		if err := a.Observe(
			env.Transition{Obs: obs, Action: action, Reward: reward, Next: obs, Terminated: true},
		); err != nil {
			t.Fatal(err)
		}
	}
	entropy := 0.0
	for _, logProb := range a.learner.now.logProbs {
		entropy -= float64(logProb) / 64
	}
	if action := a.Act(
		obs,
		false,
	); math.Hypot(float64(action[0])-1.5, float64(action[1])+3) > 0.2 ||
		math.Abs(entropy+2) > 0.6 {
		t.Errorf("the action is %v with the entropy %v; want [1.5 -3] and -2", action, entropy)
	}
}

func TestDivergenceIsReported(t *testing.T) {
	a, obs := build(t, spaces.NewBox(1, -1, 1), settings.Values{"warmup": 0}), []float32{1}
	if err := a.Observe(
		env.Transition{Obs: obs, Action: obs, Reward: 1e300, Next: obs},
	); !errors.Is(
		err,
		agents.ErrDiverged,
	) {
		t.Errorf("got %v", err)
	}
}

func TestAnUnboundedBoxIsUnsupported(t *testing.T) {
	if _, err := New(
		env.Spec{Action: spaces.NewBox(1, 0, float32(math.Inf(1)))},
		Defaults(),
		nil,
	); !errors.Is(
		err,
		agents.ErrUnsupported,
	) {
		t.Errorf("got %v", err)
	}
}

func TestTrainingAllocatesNothing(t *testing.T) {
	a, obs := build(t, spaces.NewBox(1, -1, 1), settings.Values{"warmup": 0}), []float32{1}
	if n := testing.AllocsPerRun(
		10,
		func() { _ = a.Observe(env.Transition{Obs: obs, Action: a.Act(obs, true), Next: obs}) },
	); n != 0 {
		t.Errorf("%v allocations in a step", n)
	}
}

func BenchmarkPendulum(b *testing.B) {
	for _, hidden := range []string{"64,64", "640,640"} {
		b.Run(hidden, func(b *testing.B) {
			agenttest.Benchmark(b, "sac", settings.Values{"hidden": hidden, "warmup": 0}, "Pendulum-v1", 200)
		})
	}
}
