package agenttest

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// Benchmark times that many steps of training, from a new agent with these settings, on a registered
// environment. It also reports the time for one step.
func Benchmark(b *testing.B, name string, values settings.Values, envID string, steps int) {
	entry, err := agents.Lookup(name)
	if err != nil {
		b.Fatal(err)
	}
	build := func(spec env.Spec, rng *rand.Rand) (agents.Agent, error) { return entry.New(spec, values, rng) }
	for b.Loop() {
		s, err := start(build, func() (env.Env, error) { return env.Make(envID, nil) }, 1)
		if err != nil {
			b.Fatal(err)
		}
		if err := errors.Join(s.trainUnrecorded(steps), s.close()); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*steps), "µs/step")
}

func (s *session) trainUnrecorded(steps int) error {
	if err := s.prepare(); err != nil {
		return err
	}
	for step := 0; step < steps; step += s.envs.Len() {
		if scheduler, ok := s.agent.(agents.Scheduler); ok {
			scheduler.SetProgress(float64(step) / float64(steps))
		}
		transitions, err := s.envs.Step(s.batcher.ActBatch(s.envs.Obs()))
		if err != nil {
			return err
		}
		if err := s.batcher.ObserveBatch(transitions); err != nil {
			return err
		}
	}
	return nil
}
