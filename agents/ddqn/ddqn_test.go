package ddqn

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

var zero = []float32{0}

// constant returns an agent without hidden layers that learns from single steps by plain gradient descent.
// For the observation zero, its networks give these outputs.
func constant(t *testing.T, online, target []float32, change func(*Settings)) *Agent {
	t.Helper()
	s := Defaults()
	s.Hidden, s.Gamma, s.BatchSize, s.ReplaySize = nil, 0.9, 1, 1
	s.Optimizer, s.LearningRate, s.Momentum = "sgd", 0.1, 0
	change(&s)
	a, err := New(
		env.Spec{Observation: spaces.NewBox(1, 0, 1), Action: spaces.Discrete{N: 2}},
		s,
		rand.New(rand.NewPCG(1, 2)),
	)
	if err != nil {
		t.Fatal(err)
	}
	for net, outputs := range map[*nn.Network][]float32{a.learner.online: online, a.learner.target: target} {
		var file bytes.Buffer
		weight := &nn.Tensor{Shape: []int{len(outputs), 1}, Value: make([]float32, len(outputs))}
		bias := &nn.Tensor{Shape: []int{len(outputs)}, Value: outputs}
		if err := errors.Join(
			nn.Save(&file, nn.Parts{"0.weight": weight, "0.bias": bias}),
			nn.Load(&file, nn.Parts{"": net}),
		); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func near(t *testing.T, what string, got []float32, want ...float32) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func targetOf(a *Agent, t env.Transition) []float32 {
	t.Obs, t.Action, t.Next = zero, zero, zero
	a.learner.replay.Add(t)
	a.learner.Draw(a.rng)
	return a.learner.drawn.targets
}

func TestOnlyTerminationEndsTheValue(t *testing.T) {
	a := constant(t, []float32{0, 0}, []float32{10, 10}, func(*Settings) {})
	near(t, "truncated", targetOf(a, env.Transition{Reward: 1, Truncated: true}), 10)
	near(t, "terminated", targetOf(a, env.Transition{Reward: 1, Terminated: true}), 1)
	near(t, "both", targetOf(a, env.Transition{Reward: 1, Terminated: true, Truncated: true}), 1)
}

func TestTheOnlineNetworkChoosesAndTheTargetJudges(t *testing.T) {
	a := constant(t, []float32{1, 2}, []float32{5, 3}, func(s *Settings) { s.Gamma = 1 })
	near(t, "the next value", targetOf(a, env.Transition{}), 3)
}

// Q(s, 0) is 1 and should be 4.
func TestOneUpdate(t *testing.T) {
	for name, c := range map[string]struct {
		change       func(*Settings)
		before, want []float32
	}{
		"squared": {func(*Settings) {}, []float32{1, 2}, []float32{1.6, 2}},
		"huber":   {func(s *Settings) { s.Loss = "huber" }, []float32{1, 2}, []float32{1.1, 2}},
		"clipped": {func(s *Settings) { s.MaxGradNorm = 2 }, []float32{1, 2}, []float32{1.2, 2}},
		"scaled":  {func(s *Settings) { s.RewardScale = 0.5 }, []float32{1, 2}, []float32{1.2, 2}},
		"anneals": {func(s *Settings) { s.AnnealSteps = 1 }, []float32{1, 2}, []float32{1.03, 2}},
		"dueling": {func(s *Settings) { s.Dueling = true }, []float32{1, 3, 2}, []float32{1.3, 2.7, 2.6}},
	} {
		a := constant(t, c.before, make([]float32, len(c.before)), func(s *Settings) { s.Tau = 0.9985; c.change(s) })
		if err := a.Observe(
			env.Transition{Obs: zero, Action: zero, Reward: 4, Next: zero, Terminated: true},
		); err != nil {
			t.Fatal(err)
		}
		near(t, name, a.learner.online.Forward(zero), c.want...)
		near(t, name+"'s target, which keeps τ of its zeros", a.learner.target.Forward(zero)[:1], 0.0015*c.want[0])
	}
}

func TestDivergenceIsReported(t *testing.T) {
	a := constant(t, []float32{1, 2}, []float32{1, 2}, func(s *Settings) { s.LearningRate = 1000 })
	for range 100 {
		if err := a.Observe(
			env.Transition{Obs: zero, Action: zero, Reward: 4, Next: zero},
		); errors.Is(
			err,
			agents.ErrDiverged,
		) {
			return
		}
	}
	t.Error("no ErrDiverged")
}

// With γ = 0, Q-learning alone would take the first step's reward.
func TestImitationRepeatsTheBestEpisode(t *testing.T) {
	for imitate, want := range map[int]float32{0: 0, 8: 1} {
		a := constant(t, []float32{0, 0}, []float32{0, 0}, func(s *Settings) {
			s.Gamma, s.Imitate, s.LearningRate, s.ReplaySize = 0, imitate, 0.01, 100
		})
		for episode := range 500 {
			first, one := episode%2, []float32{1}
			if err := errors.Join(
				a.Observe(
					env.Transition{
						Obs:    zero,
						Action: []float32{float32(first)},
						Reward: []float64{0.5, 0}[first],
						Next:   one,
					},
				),
				a.Observe(
					env.Transition{Obs: one, Action: zero, Reward: []float64{0, 1}[first], Next: one, Terminated: true},
				),
			); err != nil {
				t.Fatal(err)
			}
		}
		near(t, "the first action", a.Act(zero, false), want)
	}
}

func TestALagDelaysThePolicyAndItsDivergence(t *testing.T) {
	a := constant(t, []float32{1, 2}, []float32{1, 2}, func(s *Settings) { s.Lag = 10 })
	step := env.Transition{Obs: zero, Action: zero, Reward: 4, Next: zero, Terminated: true}
	for steps := 1; steps <= 40; steps++ {
		if err := a.Observe(step); err != nil {
			t.Fatal(err)
		}
		if want := max(0, steps/10-1) * 10; a.Updates() != want {
			t.Fatalf("after %d steps the policy has had %d updates, not %d", steps, a.Updates(), want)
		}
	}
	block := func() {
		for range 10 {
			_ = a.Observe(step)
		}
	}
	if n := testing.AllocsPerRun(4, block); n != 0 {
		t.Errorf("%v allocations in a block", n)
	}
	step.Reward = 1e300
	for range 20 {
		if err := a.Observe(step); errors.Is(err, agents.ErrDiverged) {
			return
		}
	}
	t.Error("no ErrDiverged within two blocks")
}

func TestEveryExtensionKeepsTheContract(t *testing.T) {
	agenttest.Check(t, "ddqn", settings.Values{
		"dueling":     true,
		"prioritized": true,
		"n_step":      3,
		"loss":        "huber",
		"hidden":      "32",
		"batch_size":  32,
		"replay_size": 500,
	})
	agenttest.Check(t, "ddqn", settings.Values{"lag": 30, "hidden": "32", "batch_size": 32})
	s := Defaults()
	s.Imitate, s.AnnealSteps, s.BatchSize = 8, 1000, 16
	build := func(spec env.Spec, rng *rand.Rand) (agents.Agent, error) { return New(spec, s, rng) }
	if err := agenttest.Verify(build, spaces.Discrete{N: 2}); err != nil {
		t.Error(err)
	}
}
