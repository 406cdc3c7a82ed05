package agenttest

import (
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// Benchmark times that many steps of training, from a new agent with these settings, on a registered
// environment. It also reports the time for one step.
func Benchmark(b *testing.B, name string, values settings.Values, envID string, steps int) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	newEnv := func() env.Env {
		e, err := env.Make(envID, nil)
		must(err)
		return e
	}
	entry, err := agents.Lookup(name)
	must(err)
	for b.Loop() {
		agent, err := entry.New(newEnv().Spec(), values, rand.New(rand.NewPCG(1, 2)))
		must(err)
		batcher := agents.Batched(agent)
		envs := vectorOf(batcher.Envs(), newEnv, 1)
		for step := 0; step < steps; step += envs.Len() {
			if scheduler, ok := agent.(agents.Scheduler); ok {
				scheduler.SetProgress(float64(step) / float64(steps))
			}
			transitions, err := envs.Step(batcher.ActBatch(envs.Obs()))
			must(err)
			must(batcher.ObserveBatch(transitions))
		}
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*steps), "µs/step")
}
