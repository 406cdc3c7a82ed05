package sac

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/replay"
)

// A learner is the part of the agent that trains the networks. Most of an update comes in pairs, for two cores.
type learner struct {
	agents.Scalars
	s                 Settings
	obsDim, actionDim int

	now, next                       *proposal // for the batch's observations, and for those that followed them
	critics                         [2]*critic
	logAlpha                        *nn.Tensor
	actorOptimizer, criticOptimizer *nn.Optimizer
	replay                          *replay.Buffer

	// The stages of an update, each for both of a pair.
	propose, evaluate, fit, advise func()

	dActions, dOutputs []float32
	_                  parallel.Gap
	batch              *replay.Batch
	alpha              float32
	counts
}

type counts struct{ Steps, Gradients int64 }

// A proposal is the actions that the policy draws for a batch of observations.
type proposal struct {
	actor *nn.Network
	draws
}

// A critic has scratch space of its own, since moving a batch between cores costs more than copying it.
type critic struct {
	online, target *nn.Network
	pairs, dPairs  []float32 // the networks' inputs: each an observation and an action
	dQ, dActions   []float32
	q, nextQ       []float32 // their last outputs
	loss           float32
	_              parallel.Gap
}

func newLearner(spec env.Spec, s Settings, rng *rand.Rand) (l *learner, err error) {
	obsDim, actionDim := spec.Observation.Dim(), spec.Action.Dim()
	perBatch := func(width int) []float32 { return make([]float32, s.BatchSize*width) }
	l = &learner{
		s: s, obsDim: obsDim, actionDim: actionDim, logAlpha: nn.NewVector(1),
		dActions: perBatch(actionDim), dOutputs: perBatch(2 * actionDim),
	}
	memory := replay.Settings{Capacity: s.ReplaySize, Gamma: s.Gamma, Steps: s.NStep}
	if l.replay, err = replay.New(spec, memory); err != nil {
		return nil, fmt.Errorf("agent.replay_size: %w", err)
	}
	actor, err := nn.New(s.Settings, nn.MLP(obsDim, s.Hidden, 2*actionDim, nn.ReLU), rng)
	if err != nil {
		return nil, err
	}
	l.now = &proposal{actor, newDraws(s.BatchSize, actionDim)}
	l.next = &proposal{actor.Clone(), newDraws(s.BatchSize, actionDim)}
	for k := range l.critics {
		online, err := nn.New(s.Settings, nn.MLP(obsDim+actionDim, s.Hidden, 1, nn.ReLU), rng)
		if err != nil {
			return nil, err
		}
		l.critics[k] = &critic{
			online: online, target: online.Clone(), dQ: perBatch(1), dActions: perBatch(actionDim),
			pairs: perBatch(obsDim + actionDim), dPairs: perBatch(obsDim + actionDim),
		}
	}
	l.logAlpha.Value[0] = float32(math.Log(s.Temperature))
	l.actorOptimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, actor, l.logAlpha)
	l.criticOptimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, l.critics[0].online, l.critics[1].online)

	both := func(stage func(k int)) func() {
		return parallel.Split(s.Concurrent(), func() { stage(0) }, func() { stage(1) })
	}
	l.propose = parallel.Split(s.Concurrent(), l.proposeNow, l.proposeNext)
	l.evaluate, l.fit, l.advise = both(l.evaluateCritic), both(l.fitCritic), both(l.adviseActor)
	return l, nil
}

// Updates counts the batches learned from.
func (l *learner) Updates() int { return int(l.Gradients) }

// StartBlock brings the actor's twin up to date. With a lag that is all that it gets, since moving the weights to
// another core for each update would cost about as much as that core saves.
func (l *learner) StartBlock() { l.next.actor.Follow(l.now.actor, 0) }

// Store remembers a step, and reports whether an update is due.
func (l *learner) Store(t env.Transition, _ float64) (due bool) {
	l.replay.Add(t)
	l.Steps++
	return l.Steps >= int64(l.s.Warmup) && l.Steps%int64(l.s.UpdateEvery) == 0 && l.replay.Len() > 0
}

// Draw chooses the next update's batch, and the noise of its actions.
func (l *learner) Draw(rng *rand.Rand) {
	l.batch = l.replay.Sample(l.s.BatchSize, rng)
	l.next.drawNoise(rng)
	l.now.drawNoise(rng)
}

// Update takes a step for the critics, and then one for the actor and the temperature.
func (l *learner) Update(next *parallel.Job) (finite bool) {
	l.alpha = float32(math.Exp(float64(l.logAlpha.Value[0])))
	l.criticOptimizer.Begin(0)
	l.propose()
	l.evaluate()
	l.fit()
	l.advise()
	next.Offer()
	l.updateActor()
	l.Gradients++
	loss := l.critics[0].loss + l.critics[1].loss
	l.Log("loss", float64(loss)/float64(len(l.critics)))
	l.Log("temperature", float64(l.alpha))
	return loss <= math.MaxFloat32
}

func (l *learner) proposeNow() { l.now.sample(l.now.actor.Forward(l.batch.Obs)) }

// proposeNext has a twin of the actor, since a network serves one core at a time.
func (l *learner) proposeNext() {
	l.next.sample(l.next.actor.Forward(l.batch.Next))
}

func (l *learner) evaluateCritic(k int) {
	c := l.critics[k]
	l.setObs(c.pairs, l.batch.Next)
	l.setActions(c.pairs, l.next.actions)
	c.nextQ = c.target.Forward(c.pairs)
	l.setObs(c.pairs, l.batch.Obs)
	l.setActions(c.pairs, l.batch.Action)
	c.q = c.online.Forward(c.pairs)
}

// target is what the critics should say of a transition in the batch.
func (l *learner) target(i int) float32 {
	value := min(l.critics[0].nextQ[i], l.critics[1].nextQ[i]) - l.alpha*l.next.logProbs[i]
	return l.batch.Reward[i] + l.batch.Discount[i]*value
}

// fitCritic takes a step toward the targets, and then evaluates the policy's own actions.
func (l *learner) fitCritic(k int) {
	c, share := l.critics[k], 1/float32(l.s.BatchSize)
	var loss float32
	for i, q := range c.q {
		miss := q - l.target(i)
		c.dQ[i] = share * miss
		loss += share * miss * miss
	}
	c.online.Frozen = false
	c.online.Backward(c.dQ, nil)
	l.criticOptimizer.StepPart(k)
	c.target.Follow(c.online, l.s.Tau)
	l.setActions(c.pairs, l.now.actions)
	c.loss, c.q = loss, c.online.Forward(c.pairs)
}

// adviseActor finds the gradient of −Q by the actions, wherever a critic is the lower of the two.
func (l *learner) adviseActor(k int) {
	c, first, second := l.critics[k], l.critics[0].q, l.critics[1].q
	var slopes [2]float32 // by which critic is lower: a table, since a branch would often be mispredicted
	slopes[k] = -1 / float32(l.s.BatchSize)
	for i := range c.dQ {
		lower := 0
		if second[i] < first[i] {
			lower = 1
		}
		c.dQ[i] = slopes[lower]
	}
	c.online.Frozen = true
	c.online.Backward(c.dQ, c.dPairs)
	for j := range l.actionDim {
		for i := range c.dQ {
			c.dActions[i*l.actionDim+j] = c.dPairs[i*(l.obsDim+l.actionDim)+l.obsDim+j]
		}
	}
}

func (l *learner) updateActor() {
	first, second, share := l.critics[0], l.critics[1], 1/float32(l.s.BatchSize)
	for i := range l.dActions {
		l.dActions[i] = first.dActions[i] + second.dActions[i]
	}
	var values, entropy float32
	for i, logProb := range l.now.logProbs {
		values, entropy = values+min(first.q[i], second.q[i]), entropy-logProb
	}
	l.now.gradient(l.dOutputs, l.dActions, share*l.alpha)
	l.now.actor.Backward(l.dOutputs, nil)
	l.logAlpha.Grad[0] = share*entropy - float32(l.s.Entropy)*float32(l.actionDim)
	l.actorOptimizer.Step()
	l.Log("q", float64(share*values))
	l.Log("entropy", float64(share*entropy))
}

func (l *learner) setObs(pairs, obs []float32) {
	obsDim, width := l.obsDim, l.obsDim+l.actionDim
	for i := range l.s.BatchSize {
		copy(pairs[i*width:], obs[i*obsDim:][:obsDim])
	}
}

func (l *learner) setActions(pairs, actions []float32) {
	actionDim, width := l.actionDim, l.obsDim+l.actionDim
	for j := range actionDim {
		column := pairs[l.obsDim+j:]
		for i := range l.s.BatchSize {
			column[i*width] = actions[i*actionDim+j]
		}
	}
}
