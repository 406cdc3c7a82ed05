package agents

import "github.com/gyrogym/gyrogym/env"

// Batched returns the agent if it is a [Batcher], and otherwise one that trains it on one environment,
// so that one loop serves both kinds.
func Batched(agent Agent) Batcher {
	if batcher, ok := agent.(Batcher); ok {
		return batcher
	}
	return single{agent}
}

type single struct{ Agent }

func (single) Envs() int                                { return 1 }
func (s single) ActBatch(obs []float32) []float32       { return s.Act(obs, true) }
func (s single) ObserveBatch(ts []env.Transition) error { return s.Observe(ts[0]) }
