package ddqn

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

// A learner is the part of the agent that trains Q.
type learner struct {
	agents.Scalars
	heads
	settings       Settings
	online, target *nn.Network
	optimizer      *nn.Optimizer
	replay         *replay.Buffer

	deltas, gradient []float32
	shown            episode // steps of the best episode, for the update under way

	progress progress
	spent    float64 // the share of the budget
	drawn    drawn
}

// progress is stored with gob, which matches fields by name: keep the names.
type progress struct {
	Steps, Episodes, Updates int
	Current, Best            episode // only for self-imitation
}

// drawn is what the next update learns from.
type drawn struct {
	batch *replay.Batch
	shown episode
	rate  float64
}

func newLearner(spec env.Spec, s Settings, h heads, rng *rand.Rand) (l *learner, err error) {
	l = &learner{
		settings: s, heads: h,
		deltas: make([]float32, s.BatchSize), gradient: make([]float32, max(s.BatchSize, s.Imitate)*h.outputs),
	}
	memory := replay.Settings{Capacity: s.ReplaySize, Gamma: s.Gamma, Steps: s.NStep}
	if s.Prioritized {
		memory.Alpha, memory.Beta = s.PriorityAlpha, s.PriorityBeta
	}
	if l.replay, err = replay.New(spec, memory); err != nil {
		return nil, fmt.Errorf("agent.replay_size: %w", err)
	}
	layers := nn.MLP(spec.Observation.Dim(), s.Hidden, l.outputs, nn.ReLU)
	if l.online, err = nn.New(s.Settings, layers, rng); err != nil {
		return nil, err
	}
	l.target = l.online.Clone()
	if s.Optimizer == "sgd" {
		l.optimizer = nn.NewSGD(s.LearningRate, s.Momentum, l.online)
	} else {
		l.optimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, l.online)
	}
	l.optimizer.MaxNorm = s.MaxGradNorm
	return l, nil
}

// Store remembers a step, and reports whether an update is due.
func (l *learner) Store(t env.Transition, spent float64) (due bool) {
	s := &l.settings
	t.Reward *= s.RewardScale
	l.replay.Add(t)
	if s.Imitate > 0 {
		l.remember(t)
	}
	l.spent = spent
	l.progress.Steps++
	steps := l.progress.Steps
	return steps >= max(s.Warmup, s.BatchSize) && steps%s.UpdateEvery == 0 && l.replay.Len() > 0
}

// Draw chooses the steps that the next update learns from.
func (l *learner) Draw(rng *rand.Rand) {
	s := &l.settings
	annealed := agents.Fraction(l.progress.Steps, s.AnnealSteps, l.spent, s.AnnealShare)
	l.drawn.rate = s.LearningRate * (1 - 0.95*min(1, annealed))
	l.drawn.batch = l.replay.Sample(s.BatchSize, rng)
	l.drawShown(rng)
}

// Update takes one step down the mean loss of δ = Q(s, a) − y.
func (l *learner) Update(next *parallel.Job) (finite bool) {
	l.shown, l.drawn.shown = l.drawn.shown, l.shown
	l.optimizer.Rate = l.drawn.rate
	batch := l.drawn.batch
	deltas := l.targets(batch) // each y gives way to its δ
	outputs := l.online.Forward(batch.Obs)
	slope, limit := 2/float32(len(deltas)), float32(math.Inf(1)) // of the mean of δ²
	if l.settings.Loss == "huber" {
		slope, limit = slope/2, 1
	}
	clear(l.gradient)
	var squares, values float32
	for i, y := range deltas {
		action := int(batch.Action[i])
		delta := l.q(outputs[i*l.outputs:], action) - y
		deltas[i], squares, values = delta, squares+delta*delta, values+y+delta
		if delta*delta > limit {
			delta = float32(math.Copysign(1, float64(delta)))
		}
		l.setGradient(l.gradient[i*l.outputs:], action, slope*batch.Weight[i]*delta)
	}
	if !(squares <= math.MaxFloat32) {
		return false
	}
	l.replay.Prioritize(deltas)
	next.Offer()
	l.Log("loss", float64(squares)/float64(len(deltas)))
	l.Log("q", float64(values)/float64(len(deltas)))
	l.online.Backward(l.gradient[:len(outputs)], nil)
	if len(l.shown.Actions) > 0 {
		l.imitate()
	}
	l.optimizer.Step()
	l.target.Follow(l.online, l.settings.Tau)
	l.progress.Updates++
	return true
}

// targets returns y = r + γⁿ·Q_target(s′, a′). It is the online network that chooses a′: letting one network
// both choose and evaluate would overrate whichever action its noise favours.
func (l *learner) targets(batch *replay.Batch) []float32 {
	online, target, y := l.online.Forward(batch.Next), l.target.Forward(batch.Next), l.deltas
	for i := range y {
		y[i] = batch.Reward[i] + batch.Discount[i]*l.q(target[i*l.outputs:], l.best(online[i*l.outputs:]))
	}
	return y
}

// Updates is the number of gradient steps so far.
func (l *learner) Updates() int { return l.progress.Updates }
