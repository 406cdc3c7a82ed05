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

	// chooser and evaluator give the targets. They are the online and the target network, or with a lag their
	// copies from the start of the block, so that another core can find the targets of the next update.
	chooser, evaluator *nn.Network

	deltas, gradient []float32
	_                parallel.Gap
	lesson, drawn    *lesson // of the update under way, and of the next
	updates          int
	_                parallel.Gap

	progress progress // its Episodes and Updates are set only in a saved state
	spent    float64  // the share of the budget
}

// progress is stored with gob, which matches fields by name: keep the names.
type progress struct {
	Steps, Episodes, Updates int
	Current, Best            episode // only for self-imitation
}

// A lesson is what an update learns from.
type lesson struct {
	obs, actions, weights, targets []float32
	shown                          episode // steps of the best episode
	rate                           float64
	_                              parallel.Gap
}

func newLearner(spec env.Spec, s Settings, h heads, rng *rand.Rand) (l *learner, err error) {
	l = &learner{
		settings: s, heads: h, lesson: &lesson{}, drawn: &lesson{},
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
	l.chooser, l.evaluator = l.online, l.target
	if s.Lag > 0 {
		l.chooser, l.evaluator = l.online.Clone(), l.target.Clone()
	}
	if s.Optimizer == "sgd" {
		l.optimizer = nn.NewSGD(s.LearningRate, s.Momentum, l.online)
	} else {
		l.optimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, l.online)
	}
	l.optimizer.MaxNorm = s.MaxGradNorm
	return l, nil
}

// StartBlock brings the copies up to date.
func (l *learner) StartBlock() {
	if l.settings.Lag > 0 {
		l.chooser.Follow(l.online, 0)
		l.evaluator.Follow(l.target, 0)
	}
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

// Draw prepares the next update's lesson.
func (l *learner) Draw(rng *rand.Rand) {
	s, drawn := &l.settings, l.drawn
	annealed := agents.Fraction(l.progress.Steps, s.AnnealSteps, l.spent, s.AnnealShare)
	drawn.rate = s.LearningRate * (1 - 0.95*min(1, annealed))
	batch := l.replay.Sample(s.BatchSize, rng)
	drawn.obs = append(drawn.obs[:0], batch.Obs...)
	drawn.actions = append(drawn.actions[:0], batch.Action...)
	drawn.weights = append(drawn.weights[:0], batch.Weight...)
	drawn.targets = l.appendTargets(drawn.targets[:0], batch)
	l.drawShown(rng)
}

// appendTargets adds y = r + γⁿ·Q_target(s′, a′). It is the online network that chooses a′: letting one network
// both choose and evaluate would overrate whichever action its noise favours.
func (l *learner) appendTargets(y []float32, batch *replay.Batch) []float32 {
	online, target := l.chooser.Forward(batch.Next), l.evaluator.Forward(batch.Next)
	for i, reward := range batch.Reward {
		y = append(y, reward+batch.Discount[i]*l.q(target[i*l.outputs:], l.best(online[i*l.outputs:])))
	}
	return y
}

// Update takes one step down the mean loss of δ = Q(s, a) − y.
func (l *learner) Update(next *parallel.Job) (finite bool) {
	l.lesson, l.drawn = l.drawn, l.lesson
	if !l.settings.Prioritized { // whose next draw depends on this update's errors
		next.Offer()
	}
	lesson, deltas := l.lesson, l.deltas
	outputs := l.online.Forward(lesson.obs)
	slope, limit := 2/float32(len(deltas)), float32(math.Inf(1)) // of the mean of δ²
	if l.settings.Loss == "huber" {
		slope, limit = slope/2, 1
	}
	clear(l.gradient)
	var squares, values float32
	for i, y := range lesson.targets {
		action := int(lesson.actions[i])
		delta := l.q(outputs[i*l.outputs:], action) - y
		deltas[i], squares, values = delta, squares+delta*delta, values+y+delta
		if delta*delta > limit {
			delta = float32(math.Copysign(1, float64(delta)))
		}
		l.setGradient(l.gradient[i*l.outputs:], action, slope*lesson.weights[i]*delta)
	}
	if !(squares <= math.MaxFloat32) {
		return false
	}
	if l.settings.Prioritized {
		l.replay.Prioritize(deltas)
		next.Offer()
	}
	l.Log("loss", float64(squares)/float64(len(deltas)))
	l.Log("q", float64(values)/float64(len(deltas)))
	l.online.Backward(l.gradient[:len(outputs)], nil)
	if len(lesson.shown.Actions) > 0 {
		l.imitate()
	}
	l.optimizer.Rate = lesson.rate
	l.optimizer.Step()
	l.target.Follow(l.online, l.settings.Tau)
	l.updates++
	return true
}

// Updates is the number of gradient steps so far.
func (l *learner) Updates() int { return l.updates }
