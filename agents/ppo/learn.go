package ppo

import (
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/quick"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// The parts of the optimiser.
const (
	actorPart = iota
	criticPart
	logStdPart
)

// A minibatch has a row for each of some steps of the rollout.
type minibatch struct {
	obs, draws                    []float32
	logProbs, advantages, targets []float64
	_                             parallel.Gap
}

// learning is the scratch space of learn. The actor and the critic each have a core, and meet once in a minibatch:
// so each takes its part of the optimiser's step at the start of the next.
type learning struct {
	backward, step func()
	valuing        *parallel.Job
	stepDue        bool

	values, advantages []float64
	valued             int   // the steps that have their values
	order, following   []int // of the steps in an epoch, and the part of it for the next minibatch
	batch, next        *minibatch
	entropyWeight      float64
	imitationWeight    float64

	picked                    []int // steps of the best episode
	shown, dOutputs, dValues  []float32
	actorLosses, criticLosses *losses
}

// losses are those of a minibatch, with the squared length of their gradient.
type losses struct {
	loss, entropy, divergence, squares float64
	_                                  parallel.Gap
}

func (a *Agent) newLearning() learning {
	size, rows := len(a.Rollout.Steps), a.s.BatchSize
	picks := (rows + 3) / 4
	return learning{
		backward: parallel.Split(a.s.Concurrent(), a.actorBackward, a.criticBackward),
		step:     parallel.Split(a.s.Concurrent(), a.actorStep, a.criticStep),
		valuing:  parallel.NewJob(a.s.Concurrent(), a.valueBatch),
		values:   make([]float64, size), advantages: make([]float64, size), order: make([]int, size),
		batch: a.newMinibatch(rows), next: a.newMinibatch(rows), actorLosses: &losses{}, criticLosses: &losses{},
		picked: make([]int, picks), shown: make([]float32, picks*a.obsDim),
		dOutputs: make([]float32, rows*a.policy.outputs()), dValues: make([]float32, rows),
	}
}

func (a *Agent) newMinibatch(rows int) *minibatch {
	return &minibatch{
		obs: make([]float32, rows*a.obsDim), draws: make([]float32, rows*a.actionDim),
		logProbs: make([]float64, rows), advantages: make([]float64, rows), targets: make([]float64, rows),
	}
}

// valueBatch has the critic value the next steps of the rollout.
func (a *Agent) valueBatch() {
	from, to := a.valued, min(a.valued+a.s.BatchSize, len(a.values))
	for i, v := range a.critic.Forward(a.Rollout.Obs[from*a.obsDim : to*a.obsDim]) {
		a.values[from+i] = float64(v)
	}
	a.valued = to
}

func (a *Agent) learn() error {
	r := &a.Rollout
	for a.valued < len(r.Steps) {
		a.valueBatch()
	}
	a.valued = 0
	for t := range r.Steps {
		a.order[t] = t
		if a.s.NormalizeReward {
			r.Steps[t].Reward = a.Returns.Scale(r.Steps[t].Reward)
		}
	}
	estimateAdvantages(a.advantages, r.Steps, a.values, a.s.Envs, a.s.Gamma, a.s.Lambda)

	left := 1.0
	a.imitationWeight = a.s.ImitateWeight
	if a.s.AnnealSteps > 0 || a.s.AnnealShare > 0 {
		left = max(1-agents.Fraction(a.Steps, a.s.AnnealSteps, a.spent, a.s.AnnealShare), 0.05)
		a.imitationWeight *= 1 - left
	}
	a.optimizer.Rate, a.entropyWeight = left*a.s.LearningRate, left*a.s.Entropy
	for range a.s.Epochs {
		a.epoch()
	}
	a.step()
	a.stepDue = false
	return a.checkFinite()
}

// epoch takes minibatches of nearly equal size, since a small remainder would take a full step on a noisy gradient.
func (a *Agent) epoch() {
	order, size := a.order, len(a.order)
	batches := (size + a.s.BatchSize - 1) / a.s.BatchSize
	a.rng.Shuffle(size, func(i, j int) { order[i], order[j] = order[j], order[i] })
	a.gather(a.next, order[:size/batches])
	for b := 1; b <= batches; b++ {
		a.batch, a.next = a.next, a.batch
		a.following = order[b*size/batches : min(size, (b+1)*size/batches)]
		a.backward()
		a.optimizer.Begin(a.actorLosses.squares + a.criticLosses.squares)
		a.stepDue = true
		a.Gradients++
		a.Log("policy_loss", a.actorLosses.loss)
		a.Log("value_loss", a.criticLosses.loss)
		a.Log("entropy", a.actorLosses.entropy)
		a.Log("kl", a.actorLosses.divergence)
	}
}

// gather makes a minibatch of these steps, with their advantages standardised.
func (a *Agent) gather(to *minibatch, steps []int) {
	r, n := &a.Rollout, len(steps)
	b := minibatch{
		obs: to.obs[:n*a.obsDim], draws: to.draws[:n*a.actionDim],
		logProbs: to.logProbs[:n], advantages: to.advantages[:n], targets: to.targets[:n],
	}
	var sum, squares float64
	for i, t := range steps {
		b.logProbs[i], b.advantages[i], b.targets[i] = r.Steps[t].LogProb, a.advantages[t], a.values[t]+a.advantages[t]
		sum += a.advantages[t]
	}
	gatherRows(b.obs, r.Obs, steps, a.obsDim)
	gatherRows(b.draws, r.Draws, steps, a.actionDim)
	*to = b
	if n < 2 {
		return
	}
	mean := sum / float64(n)
	for _, advantage := range b.advantages {
		squares += (advantage - mean) * (advantage - mean)
	}
	scale := 1 / (math.Sqrt(squares/float64(n-1)) + 1e-8)
	for i, advantage := range b.advantages {
		b.advantages[i] = (advantage - mean) * scale
	}
}

func gatherRows(dst, src []float32, rows []int, width int) {
	// This loop is so short that the processor waits for many rows at once.
	for i, t := range rows {
		dst[i*width] = src[t*width]
	}
	for i := 0; i < len(rows) && width > 1; i++ {
		copy(row(dst, i, width), row(src, rows[i], width))
	}
}

// actorBackward finds the gradient of the clipped objective, with the entropy bonus and any imitation.
func (a *Agent) actorBackward() {
	a.actorStep()
	b, width, low, high := a.batch, a.policy.outputs(), 1-a.s.Clip, 1+a.s.Clip
	share := 1 / float64(len(b.advantages))
	var objective, entropy, divergence float64
	outputs := a.actor.Forward(b.obs)
	for i, advantage := range b.advantages {
		draw := row(b.draws, i, a.actionDim)
		logRatio := a.policy.logProb(draw, row(outputs, i, width)) - b.logProbs[i]
		ratio := quick.Exp(logRatio)
		slope := ratio * advantage
		switch { // where the clip binds, the objective is flat
		case ratio > high && advantage > 0:
			objective, slope = objective+high*advantage, 0
		case ratio < low && advantage < 0:
			objective, slope = objective+low*advantage, 0
		default:
			objective += slope
		}
		entropy += a.policy.entropy()
		divergence += ratio - 1 - logRatio // an estimate of KL(old ‖ new) that is never negative
		a.policy.gradient(row(a.dOutputs, i, width), draw, -share*slope, -share*a.entropyWeight)
	}
	a.actor.Backward(a.dOutputs[:len(outputs)], nil)
	if len(a.Best.Obs) > 0 {
		a.imitate()
	}
	*a.actorLosses = losses{
		loss: -share * objective, entropy: share * entropy, divergence: share * divergence,
		squares: a.optimizer.Squares(actorPart) + a.optimizer.Squares(logStdPart),
	}
}

func (a *Agent) actorStep() {
	if a.stepDue {
		a.optimizer.StepPart(actorPart)
		a.optimizer.StepPart(logStdPart)
	}
}

func (a *Agent) criticStep() {
	if a.stepDue {
		a.optimizer.StepPart(criticPart)
	}
}

// criticBackward finds the gradient of the values' squared error. Being the lighter work, it gathers what comes next.
func (a *Agent) criticBackward() {
	a.criticStep()
	b, loss := a.batch, 0.0
	share := 1 / float64(len(b.targets))
	slope := 2 * share * a.s.ValueWeight
	for i, v := range a.critic.Forward(b.obs) {
		miss := float64(v) - b.targets[i]
		a.dValues[i] = float32(slope * miss)
		loss += miss * miss
	}
	a.critic.Backward(a.dValues[:len(b.targets)], nil)
	*a.criticLosses = losses{loss: share * loss, squares: a.optimizer.Squares(criticPart)}
	a.gather(a.next, a.following)
}

// checkFinite looks at one step, since a weight that is not finite spoils every output.
func (a *Agent) checkFinite() error {
	obs, draw := row(a.Rollout.Obs, 0, a.obsDim), row(a.Rollout.Draws, 0, a.actionDim)
	sum := a.policy.logProb(draw, a.actor.Forward(obs)) + float64(a.critic.Forward(obs)[0])
	if math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("%w: the networks' outputs are not finite after %d updates", agents.ErrDiverged, a.Gradients)
	}
	return nil
}
