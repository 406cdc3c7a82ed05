package ddqn

import (
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/nn/torch" // empty without its build tag
	"github.com/gyrogym/gyrogym/spaces"
)

// BenchmarkUpdate times sampling, three forward passes, the backward pass, the optimiser and the soft target,
// on a full replay of uniform random numbers. Every 2,000 updates it starts again from the first weights,
// so that it does not profit from units that die on such data.
func BenchmarkUpdate(b *testing.B) {
	for _, c := range []struct {
		name         string
		obs, actions int
		change       func(*Settings)
	}{
		{"paper", 9, 3, func(*Settings) {}},
		{"adam", 9, 3, func(s *Settings) { s.Optimizer = "adam" }},
		{"prioritized", 9, 3, func(s *Settings) { s.Prioritized = true }},
		{"torch", 9, 3, func(s *Settings) { s.Backend = "torch" }},
		{"47-100-37-5", 47, 5, func(s *Settings) { s.Hidden, s.BatchSize = []int{100, 37}, 33 }},
		{"width-640", 9, 3, func(s *Settings) { s.Hidden = []int{640, 640} }},
		{"replay-1e6", 9, 3, func(s *Settings) { s.ReplaySize = 1e6 }},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := Defaults()
			s.Gamma, s.Tau, s.Optimizer, s.LearningRate = 0.992, 0.9985, "sgd", 5e-4
			c.change(&s)
			rng := rand.New(rand.NewPCG(1, 2))
			spec := env.Spec{Observation: spaces.NewBox(c.obs, 0, 1), Action: spaces.Discrete{N: c.actions}}
			a, err := New(spec, s, rng)
			if err != nil && s.Backend == "torch" {
				b.Skip(err)
			} else if err != nil {
				b.Fatal(err)
			}
			t := env.Transition{Obs: make([]float32, c.obs), Next: make([]float32, c.obs), Action: []float32{0}}
			for range s.ReplaySize {
				spec.Observation.Sample(t.Obs, rng)
				spec.Observation.Sample(t.Next, rng)
				spec.Action.Sample(t.Action, rng)
				t.Reward = rng.Float64()
				t.Terminated = t.Reward < 0.008
				a.learner.replay.Add(t)
			}
			first := a.learner.online.Clone()
			b.ReportAllocs()
			for b.Loop() {
				if a.Updates()%2000 == 0 {
					a.learner.online.Follow(first, 0)
					a.learner.target.Follow(first, 0)
				}
				a.learner.Draw(rng)
				if !a.learner.Update(nil) {
					b.Fatal("the loss is not finite")
				}
			}
		})
	}
}
