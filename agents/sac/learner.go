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

	batch              *replay.Batch
	taken              []float32 // its observations with their actions, as a critic's inputs
	alpha              float32
	dActions, dOutputs []float32
	counts
}

type counts struct{ Steps, Gradients int64 }

// A proposal is the actions that the policy draws for a batch of observations.
type proposal struct {
	actor *nn.Network
	draws
	pairs []float32 // a critic's inputs
}

type critic struct {
	online, target *nn.Network
	q, nextQ       []float32 // the networks' last outputs
	dQ, dPairs     []float32
	loss           float32
}

func newLearner(spec env.Spec, s Settings, rng *rand.Rand) (l *learner, err error) {
	obsDim, actionDim := spec.Observation.Dim(), spec.Action.Dim()
	perBatch := func(width int) []float32 { return make([]float32, s.BatchSize*width) }
	l = &learner{
		s: s, obsDim: obsDim, actionDim: actionDim, logAlpha: nn.NewVector(1),
		taken: perBatch(obsDim + actionDim), dActions: perBatch(actionDim), dOutputs: perBatch(2 * actionDim),
	}
	memory := replay.Settings{Capacity: s.ReplaySize, Gamma: s.Gamma, Steps: s.NStep}
	if l.replay, err = replay.New(spec, memory); err != nil {
		return nil, fmt.Errorf("agent.replay_size: %w", err)
	}
	actor, err := nn.New(s.Settings, nn.MLP(obsDim, s.Hidden, 2*actionDim, nn.ReLU), rng)
	if err != nil {
		return nil, err
	}
	l.now = &proposal{actor, newDraws(s.BatchSize, actionDim), perBatch(obsDim + actionDim)}
	l.next = &proposal{actor.Clone(), newDraws(s.BatchSize, actionDim), perBatch(obsDim + actionDim)}
	for k := range l.critics {
		online, err := nn.New(s.Settings, nn.MLP(obsDim+actionDim, s.Hidden, 1, nn.ReLU), rng)
		if err != nil {
			return nil, err
		}
		l.critics[k] = &critic{
			online: online, target: online.Clone(), dQ: perBatch(1), dPairs: perBatch(obsDim + actionDim),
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

func (l *learner) proposeNow() {
	l.now.sample(l.now.actor.Forward(l.batch.Obs))
	l.pair(l.now.pairs, l.batch.Obs, l.now.actions)
	l.pair(l.taken, l.batch.Obs, l.batch.Action)
}

// proposeNext has a twin of the actor, since a network serves one core at a time.
func (l *learner) proposeNext() {
	l.next.actor.Follow(l.now.actor, 0)
	l.next.sample(l.next.actor.Forward(l.batch.Next))
	l.pair(l.next.pairs, l.batch.Next, l.next.actions)
}

func (l *learner) evaluateCritic(k int) {
	c := l.critics[k]
	c.nextQ, c.q = c.target.Forward(l.next.pairs), c.online.Forward(l.taken)
}

// target is what the critics should say of a transition in the batch.
func (l *learner) target(i int) float32 {
	value := min(l.critics[0].nextQ[i], l.critics[1].nextQ[i]) - l.alpha*l.next.logProbs[i]
	return l.batch.Reward[i] + l.batch.Discount[i]*value
}

// fitCritic takes a step toward the targets, and then judges the policy's own actions.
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
	c.loss, c.q = loss, c.online.Forward(l.now.pairs)
}

// adviseActor finds the gradient of −Q by a critic's inputs, wherever it is the lower of the two.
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
}

func (l *learner) updateActor() {
	first, second, share := l.critics[0], l.critics[1], 1/float32(l.s.BatchSize)
	var values, entropy float32
	for i, logProb := range l.now.logProbs {
		for at := i * l.actionDim; at < (i+1)*l.actionDim; at++ {
			l.dActions[at] = first.dPairs[at+(i+1)*l.obsDim] + second.dPairs[at+(i+1)*l.obsDim]
		}
		values, entropy = values+min(first.q[i], second.q[i]), entropy-logProb
	}
	l.now.gradient(l.dOutputs, l.dActions, share*l.alpha)
	l.now.actor.Backward(l.dOutputs, nil)
	l.logAlpha.Grad[0] = share*entropy - float32(l.s.Entropy)*float32(l.actionDim)
	l.actorOptimizer.Step()
	l.Log("q", float64(share*values))
	l.Log("entropy", float64(share*entropy))
}

// pair writes each observation with its action.
func (l *learner) pair(pairs, obs, actions []float32) {
	obsDim, actionDim := l.obsDim, l.actionDim
	for i := range l.s.BatchSize {
		row := pairs[i*(obsDim+actionDim):]
		copy(row, obs[i*obsDim:][:obsDim])
		for j, action := range actions[i*actionDim:][:actionDim] {
			row[obsDim+j] = action
		}
	}
}
