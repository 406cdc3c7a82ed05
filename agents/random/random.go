package random

import (
	"embed"
	"io"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

//go:embed tables
var tables embed.FS

func init() {
	build := func(spec env.Spec, _ struct{}, rng *rand.Rand) (agents.Agent, error) {
		return New(spec, rng), nil
	}
	entry := agents.Register("random", struct{}{}, build)
	entry.Summary, entry.Tables = "uniformly random actions: the floor that a learner must beat", tables
}

type agent struct {
	space                spaces.Space
	training, evaluating *rand.Rand
	source, start        *rand.PCG // evaluating's, and how that is after each step of training
	action               []float32
}

// New returns an agent that samples the action space, whether it explores or not.
func New(spec env.Spec, rng *rand.Rand) agents.Agent {
	// Being evaluated must not disturb the stream that training draws from.
	source := rand.NewPCG(rng.Uint64(), rng.Uint64())
	return &agent{spec.Action, rng, rand.New(source), source, new(*source), make([]float32, spec.Action.Dim())}
}

func (a *agent) Act(_ []float32, explore bool) []float32 {
	if explore {
		a.space.Sample(a.action, a.training)
		*a.source = *a.start // so that a resumed run is evaluated alike
	} else {
		a.space.Sample(a.action, a.evaluating)
	}
	return a.action
}

func (*agent) Observe(env.Transition) error { return nil }

// SaveState has nothing to write: the training stream is saved for the agent.
func (*agent) SaveState(io.Writer) error { return nil }

func (*agent) LoadState(io.Reader) error { return nil }
