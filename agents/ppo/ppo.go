package ppo

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/settings"
)

// maxRollout is the most numbers that a rollout's observations and actions may hold: 1 GiB.
const maxRollout = 1 << 28

// An Agent is an [agents.Batcher]: it trains through ActBatch and ObserveBatch.
type Agent struct {
	agents.Scalars
	s                 Settings
	rng               *rand.Rand
	obsDim, actionDim int

	actor, critic *nn.Network
	policy        distribution
	optimizer     *nn.Optimizer
	progress
	spent float64 // the share of the budget

	actions, row []float32 // scratch space for acting
	learning
}

// progress is everything but the networks and the optimiser that a resumed run needs.
type progress struct {
	Rollout          rollout
	Seen, Returns    *env.Moments // of observations, and of Discounted
	Discounted       []float32    // each environment's discounted sum of rewards
	Playing          []episode    // each environment's, if agent.imitate_weight is set
	Best             episode
	Steps, Gradients int
}

// New returns an untrained agent.
func New(spec env.Spec, s Settings, rng *rand.Rand) (*Agent, error) {
	if err := settings.Check(s, "agent."); err != nil {
		return nil, err
	}
	obsDim, actionDim, size := spec.Observation.Dim(), spec.Action.Dim(), s.Envs*s.Horizon
	if limit := maxRollout / (obsDim + actionDim + rolloutOverhead); size > limit {
		return nil, input.Errorf("agent.envs × agent.horizon is %d steps, above the limit of %d for this environment",
			size, limit)
	}
	if limit := maxRollout / (obsDim + actionDim); s.ImitateWeight > 0 && spec.MaxSteps > limit/s.Envs {
		return nil, input.Errorf(
			"agent.imitate_weight keeps whole episodes: agent.envs × %d steps is above the limit of %d",
			spec.MaxSteps, limit)
	}
	s.BatchSize = min(s.BatchSize, size)
	policy, err := newDistribution(spec.Action, s.Spread)
	if err != nil {
		return nil, err
	}
	// A small last layer starts the policy near uniform.
	actor, err := newNetwork(s, obsDim, policy.outputs(), 0.01, rng)
	if err != nil {
		return nil, err
	}
	critic, err := newNetwork(s, obsDim, 1, 1, rng)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		s: s, rng: rng, obsDim: obsDim, actionDim: actionDim, actor: actor, critic: critic, policy: policy,
		progress: progress{
			Rollout: newRollout(size, obsDim, actionDim), Discounted: make([]float32, s.Envs),
			Seen: env.NewMoments(obsDim), Returns: env.NewMoments(1), Playing: make([]episode, s.Envs),
		},
		actions: make([]float32, s.Envs*actionDim), row: make([]float32, obsDim),
	}
	a.learning = a.newLearning()
	trained := []nn.Part{actor, critic}
	if g, ok := policy.(*gaussian); ok {
		trained = append(trained, g.logStd)
	}
	a.optimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-5, trained...)
	a.optimizer.MaxNorm = s.MaxGradNorm
	return a, nil
}

func newNetwork(s Settings, inputs, outputs int, lastGain float64, rng *rand.Rand) (*nn.Network, error) {
	activation := nn.Tanh
	if s.Activation == "relu" {
		activation = nn.ReLU
	}
	architecture := nn.MLP(inputs, s.Hidden, outputs, activation)
	for i := range s.Hidden {
		architecture.Layers[i].Gain = math.Sqrt2
	}
	architecture.Layers[len(s.Hidden)].Gain = lastGain
	return nn.New(s.Settings, architecture, rng)
}

// Envs is the setting agent.envs.
func (a *Agent) Envs() int { return a.s.Envs }

// Updates counts minibatches.
func (a *Agent) Updates() int { return a.Gradients }

// SetProgress moves the schedules that follow the budget.
func (a *Agent) SetProgress(share float64) { a.spent = share }

// StartStage forgets the best episode, which was that of other settings.
func (a *Agent) StartStage() { a.Best = episode{} }

// Act returns the most likely action, or with explore a sampled one.
func (a *Agent) Act(obs []float32, explore bool) []float32 {
	if explore {
		return a.ActBatch(obs)
	}
	action := a.actions[:a.actionDim]
	a.policy.mode(action, a.actor.Forward(a.normalize(a.row, obs)))
	return action
}

// ActBatch samples an action for each environment, and notes it in the rollout.
func (a *Agent) ActBatch(obs []float32) []float32 {
	r, n, width := &a.Rollout, len(obs)/a.obsDim, a.policy.outputs()
	if r.Len-a.valued >= a.s.BatchSize { // another core can make a start on learning meanwhile
		a.valuing.Offer()
		defer a.valuing.Finish()
	}
	if a.s.NormalizeObservation {
		a.Seen.Add(obs)
	}
	outputs := a.actor.Forward(a.normalize(r.Obs[r.Len*a.obsDim:][:len(obs)], obs))
	for i := range n {
		t := r.Len + i
		action, draws := row(a.actions, i, a.actionDim), row(r.Draws, t, a.actionDim)
		r.Steps[t].LogProb = a.policy.sample(action, draws, row(outputs, i, width), a.rng)
	}
	return a.actions[:n*a.actionDim]
}

// Observe is ObserveBatch for an agent with one environment.
func (a *Agent) Observe(t env.Transition) error { return a.ObserveBatch([]env.Transition{t}) }

// ObserveBatch completes the steps that ActBatch began, and learns when the rollout is full.
func (a *Agent) ObserveBatch(ts []env.Transition) error {
	if len(ts) != a.s.Envs {
		return fmt.Errorf("ppo got %d transitions at once, and agent.envs is %d", len(ts), a.s.Envs)
	}
	r := &a.Rollout
	last := r.Len+len(ts) == len(r.Steps)
	for i := range ts {
		t, step := &ts[i], &r.Steps[r.Len+i]
		step.Reward, step.Cut, step.Beyond = t.Reward, t.Terminated || t.Truncated || last, 0
		if step.Cut && !t.Terminated {
			step.Beyond = float64(a.critic.Forward(a.normalize(a.row, t.Next))[0])
		}
		if a.s.ImitateWeight > 0 {
			a.remember(i, t, row(r.Draws, r.Len+i, a.actionDim))
		}
		a.Discounted[i] = float32(a.s.Gamma)*a.Discounted[i] + float32(t.Reward)
	}
	a.Returns.Add(a.Discounted)
	for i := range ts {
		if ts[i].Terminated || ts[i].Truncated {
			a.Discounted[i] = 0
		}
	}
	a.Steps += len(ts)
	r.Len += len(ts)
	if !last {
		return nil
	}
	r.Len = 0
	return a.learn()
}

func (a *Agent) normalize(dst, obs []float32) []float32 {
	if a.s.NormalizeObservation {
		a.Seen.Normalize(dst, obs)
	} else {
		copy(dst, obs)
	}
	return dst
}

func row(rows []float32, i, width int) []float32 { return rows[i*width : (i+1)*width] }
