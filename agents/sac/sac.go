package sac

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/replay"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// An Agent learns from one environment. Inside it, actions are in units where the box is [−1, 1].
type Agent struct {
	agents.Scalars
	s                 Settings
	rng               *rand.Rand
	box               spaces.Box
	obsDim, actionDim int

	actor                           *nn.Network
	critics, targets                [2]*nn.Network
	logAlpha                        *nn.Tensor
	actorOptimizer, criticOptimizer *nn.Optimizer
	replay                          *replay.Buffer
	counts

	// Scratch space, for acting and for a batch.
	action, unit              []float32
	acting, learning          draws
	pairs, dPairs             []float32 // a critic's inputs
	y, dQ, dActions, dOutputs []float32
}

type counts struct{ Steps, Gradients int64 }

// New returns an untrained agent.
func New(spec env.Spec, s Settings, rng *rand.Rand) (*Agent, error) {
	box, ok := spec.Action.(spaces.Box)
	infinite := func(x float32) bool { return math.IsInf(float64(x), 0) }
	if !ok || slices.ContainsFunc(slices.Concat(box.Low, box.High), infinite) {
		return nil, fmt.Errorf("%w: sac needs Box actions with finite bounds, not %v",
			agents.ErrUnsupported, spec.Action)
	}
	err := settings.Check(s, "agent.")
	if err != nil {
		return nil, err
	}
	obsDim, actionDim := spec.Observation.Dim(), box.Dim()
	perBatch := func(width int) []float32 { return make([]float32, s.BatchSize*width) }
	a := &Agent{
		s: s, rng: rng, box: box, obsDim: obsDim, actionDim: actionDim, logAlpha: nn.NewVector(1),
		action: make([]float32, actionDim), unit: make([]float32, actionDim),
		acting: newDraws(1, actionDim), learning: newDraws(s.BatchSize, actionDim),
		pairs: perBatch(obsDim + actionDim), dPairs: perBatch(obsDim + actionDim),
		y: perBatch(1), dQ: perBatch(1), dActions: perBatch(actionDim), dOutputs: perBatch(2 * actionDim),
	}
	memory := replay.Settings{Capacity: s.ReplaySize, Gamma: s.Gamma, Steps: s.NStep}
	if a.replay, err = replay.New(spec, memory); err != nil {
		return nil, fmt.Errorf("agent.replay_size: %w", err)
	}
	if a.actor, err = nn.New(s.Settings, nn.MLP(obsDim, s.Hidden, 2*actionDim, nn.ReLU), rng); err != nil {
		return nil, err
	}
	for k := range a.critics {
		if a.critics[k], err = nn.New(s.Settings, nn.MLP(obsDim+actionDim, s.Hidden, 1, nn.ReLU), rng); err != nil {
			return nil, err
		}
		a.targets[k] = a.critics[k].Clone()
	}
	a.logAlpha.Value[0] = float32(math.Log(s.Temperature))
	a.actorOptimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, a.actor, a.logAlpha)
	a.criticOptimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, a.critics[0], a.critics[1])
	return a, nil
}

// Memory is the bytes of the replay after so many steps.
func (a *Agent) Memory(steps int) int64 { return a.replay.Memory(steps) }

// Updates counts the batches learned from.
func (a *Agent) Updates() int { return int(a.Gradients) }

// Act returns the policy's median action, or with explore a sampled one.
func (a *Agent) Act(obs []float32, explore bool) []float32 {
	switch {
	case !explore:
		median(a.action, a.actor.Forward(obs))
		a.box.FromUnit(a.action, a.action)
	case a.Steps < int64(a.s.Warmup):
		a.box.Sample(a.action, a.rng)
	default:
		a.acting.sample(a.actor.Forward(obs), a.rng)
		a.box.FromUnit(a.action, a.acting.actions)
	}
	return a.action
}

// Observe stores the transition, and learns from a batch when one is due.
func (a *Agent) Observe(t env.Transition) error {
	a.box.ToUnit(a.unit, t.Action)
	t.Action = a.unit
	a.replay.Add(t)
	a.Steps++
	if a.Steps < int64(a.s.Warmup) || a.Steps%int64(a.s.UpdateEvery) != 0 || a.replay.Len() == 0 {
		return nil
	}
	batch, alpha := a.replay.Sample(a.s.BatchSize, a.rng), float32(math.Exp(float64(a.logAlpha.Value[0])))
	a.setTargets(batch, alpha)
	loss := a.updateCritics(batch)
	a.updateActor(batch.Obs, alpha)
	a.Gradients++
	a.Log("loss", float64(loss)/float64(len(a.critics)))
	a.Log("temperature", float64(alpha))
	if !(loss <= math.MaxFloat32) {
		return fmt.Errorf("%w: the critics' loss is %v after %d updates", agents.ErrDiverged, loss, a.Gradients)
	}
	return nil
}

// setTargets writes to y what the critics should say of the batch.
func (a *Agent) setTargets(batch *replay.Batch, alpha float32) {
	a.learning.sample(a.actor.Forward(batch.Next), a.rng)
	q := a.values(a.targets, batch.Next, a.learning.actions)
	for i, logProb := range a.learning.logProbs {
		a.y[i] = batch.Reward[i] + batch.Discount[i]*(min(q[0][i], q[1][i])-alpha*logProb)
	}
}

func (a *Agent) updateCritics(batch *replay.Batch) (loss float32) {
	share := 1 / float32(a.s.BatchSize)
	for k, q := range a.values(a.critics, batch.Obs, batch.Action) {
		for i, y := range a.y {
			a.dQ[i] = share * (q[i] - y)
			loss += a.dQ[i] * (q[i] - y)
		}
		a.critics[k].Frozen = false
		a.critics[k].Backward(a.dQ, nil)
	}
	a.criticOptimizer.Step()
	for k, target := range a.targets {
		target.Follow(a.critics[k], a.s.Tau)
	}
	return loss
}

func (a *Agent) updateActor(obs []float32, alpha float32) {
	share := 1 / float32(a.s.BatchSize)
	a.learning.sample(a.actor.Forward(obs), a.rng)
	q := a.values(a.critics, obs, a.learning.actions)
	clear(a.dActions)
	for k, critic := range a.critics {
		for i := range a.dQ {
			a.dQ[i] = 0
			if firstIsLower := q[0][i] <= q[1][i]; firstIsLower == (k == 0) {
				a.dQ[i] = -share
			}
		}
		critic.Frozen = true
		critic.Backward(a.dQ, a.dPairs)
		for i := range a.dActions {
			a.dActions[i] += a.dPairs[i+(i/a.actionDim+1)*a.obsDim]
		}
	}
	a.learning.gradient(a.dOutputs, a.dActions, share*alpha)
	a.actor.Backward(a.dOutputs, nil)
	var values, entropy float32
	for i, logProb := range a.learning.logProbs {
		a.logAlpha.Grad[0] -= share * (logProb + float32(a.s.Entropy)*float32(a.actionDim))
		values, entropy = values+min(q[0][i], q[1][i]), entropy-logProb
	}
	a.Log("q", float64(share*values))
	a.Log("entropy", float64(share*entropy))
	a.actorOptimizer.Step()
}

// values returns each critic's values for a batch of observations and actions.
func (a *Agent) values(critics [2]*nn.Network, obs, actions []float32) [2][]float32 {
	pairs := a.pairs[:0]
	for i := range a.s.BatchSize {
		pairs = append(pairs, obs[i*a.obsDim:][:a.obsDim]...)
		pairs = append(pairs, actions[i*a.actionDim:][:a.actionDim]...)
	}
	return [2][]float32{critics[0].Forward(pairs), critics[1].Forward(pairs)}
}
