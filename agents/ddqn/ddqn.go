package ddqn

import (
	"fmt"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/offpolicy"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// An Agent learns Q(s, a), the discounted return that follows an action, and takes the action where it is highest.
type Agent struct {
	agents.Scalars
	heads
	settings Settings
	rng      *rand.Rand
	learner  *learner
	loop     *offpolicy.Loop
	episodes int
	spent    float64 // the share of the budget
	action   [1]float32
}

// New returns an untrained agent.
func New(spec env.Spec, s Settings, rng *rand.Rand) (*Agent, error) {
	space, ok := spec.Action.(spaces.Discrete)
	if !ok {
		return nil, fmt.Errorf("%w: ddqn needs Discrete actions, not %v", agents.ErrUnsupported, spec.Action)
	}
	err := settings.Check(s, "agent.")
	if err != nil {
		return nil, err
	}
	a := &Agent{settings: s, heads: newHeads(space.N, s.Dueling), rng: rng}
	if a.learner, err = newLearner(spec, s, a.heads, rng); err != nil {
		return nil, err
	}
	a.loop = offpolicy.New(offpolicy.Config{
		Learner: a.learner, Trained: a.learner.online, Lag: s.Lag, Shared: s.Concurrent(), Rand: rng, Log: a.Log,
		Diverged: "ddqn's loss is no longer finite; try a lower agent.learning_rate",
	})
	return a, nil
}

// Act is ε-greedy when it explores, and otherwise greedy.
func (a *Agent) Act(obs []float32, explore bool) []float32 {
	if explore && a.rng.Float64() < a.epsilon() {
		a.action[0] = float32(a.rng.IntN(a.actions))
	} else {
		a.action[0] = float32(a.best(a.loop.Policy.Forward(obs)))
	}
	return a.action[:]
}

func (a *Agent) epsilon() float64 {
	s := &a.settings
	fall := s.EpsilonDecay * float64(a.episodes)
	if s.EpsilonShare > 0 {
		fall = (s.EpsilonStart - s.EpsilonEnd) * min(1, a.spent/s.EpsilonShare)
	}
	return max(s.EpsilonEnd, s.EpsilonStart-fall)
}

// SetProgress moves the schedules that follow the budget.
func (a *Agent) SetProgress(share float64) { a.spent = share }

// StartStage forgets the best episode, which was that of other settings.
func (a *Agent) StartStage() {
	a.loop.CatchUp()
	a.learner.progress.Best = episode{}
}

// Observe passes a step to the learner, which remembers it and learns from a batch when an update is due.
func (a *Agent) Observe(t env.Transition) error {
	if t.Terminated || t.Truncated {
		a.Log("epsilon", a.epsilon())
		a.episodes++
	}
	return a.loop.Observe(t, a.spent)
}

// Memory is the bytes of the replay after so many steps.
func (a *Agent) Memory(steps int) int64 {
	a.loop.Wait()
	return a.learner.replay.Memory(steps)
}

// Updates is the number of gradient steps that the policy has had.
func (a *Agent) Updates() int { return a.loop.Updates() }

// Close waits for the learner.
func (a *Agent) Close() error {
	a.loop.Wait()
	return nil
}
