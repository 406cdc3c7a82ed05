package ddqn

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/replay"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// An Agent learns Q(s, a), the discounted return that follows an action, and takes the action where it is highest.
type Agent struct {
	agents.Scalars
	settings       Settings
	actions        int
	outputs        int // of a network: the actions, and with duelling heads then the state's value
	online, target *nn.Network
	optimizer      *nn.Optimizer
	replay         *replay.Buffer
	rng            *rand.Rand
	progress       progress
	spent          float64 // the share of the budget

	action, deltas, gradient []float32
	shown                    episode // steps of the best episode, drawn for one update
}

// progress is stored with gob, which matches fields by name: keep the names.
type progress struct {
	Steps, Episodes, Updates int
	Current, Best            episode // only for self-imitation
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
	a := &Agent{settings: s, actions: space.N, outputs: space.N, rng: rng}
	if s.Dueling {
		a.outputs++
	}
	memory := replay.Settings{Capacity: s.ReplaySize, Gamma: s.Gamma, Steps: s.NStep}
	if s.Prioritized {
		memory.Alpha, memory.Beta = s.PriorityAlpha, s.PriorityBeta
	}
	if a.replay, err = replay.New(spec, memory); err != nil {
		return nil, fmt.Errorf("agent.replay_size: %w", err)
	}
	layers := nn.MLP(spec.Observation.Dim(), s.Hidden, a.outputs, nn.ReLU)
	if a.online, err = nn.New(s.Settings, layers, rng); err != nil {
		return nil, err
	}
	a.target = a.online.Clone()
	if s.Optimizer == "sgd" {
		a.optimizer = nn.NewSGD(s.LearningRate, s.Momentum, a.online)
	} else {
		a.optimizer = nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, a.online)
	}
	a.optimizer.MaxNorm = s.MaxGradNorm
	a.action, a.deltas = make([]float32, 1), make([]float32, s.BatchSize)
	a.gradient = make([]float32, max(s.BatchSize, s.Imitate)*a.outputs)
	return a, nil
}

// Act is ε-greedy when it explores, and otherwise greedy.
func (a *Agent) Act(obs []float32, explore bool) []float32 {
	if explore && a.rng.Float64() < a.epsilon() {
		a.action[0] = float32(a.rng.IntN(a.actions))
	} else {
		a.action[0] = float32(a.best(a.online.Forward(obs)))
	}
	return a.action
}

func (a *Agent) epsilon() float64 {
	s := &a.settings
	fall := s.EpsilonDecay * float64(a.progress.Episodes)
	if s.EpsilonShare > 0 {
		fall = (s.EpsilonStart - s.EpsilonEnd) * min(1, a.spent/s.EpsilonShare)
	}
	return max(s.EpsilonEnd, s.EpsilonStart-fall)
}

// SetProgress moves the schedules that follow the budget.
func (a *Agent) SetProgress(share float64) { a.spent = share }

// StartStage forgets the best episode, which was that of other settings.
func (a *Agent) StartStage() { a.progress.Best = episode{} }

// Observe remembers a step, and learns from a batch of remembered ones when an update is due.
func (a *Agent) Observe(t env.Transition) error {
	s := &a.settings
	t.Reward *= s.RewardScale
	a.replay.Add(t)
	if s.Imitate > 0 {
		a.remember(t)
	}
	a.progress.Steps++
	if t.Terminated || t.Truncated {
		a.Log("epsilon", a.epsilon())
		a.progress.Episodes++
	}
	steps := a.progress.Steps
	if steps < max(s.Warmup, s.BatchSize) || steps%s.UpdateEvery != 0 || a.replay.Len() == 0 {
		return nil
	}
	annealed := agents.Fraction(steps, s.AnnealSteps, a.spent, s.AnnealShare)
	a.optimizer.Rate = s.LearningRate * (1 - 0.95*min(1, annealed))
	return a.update(a.replay.Sample(s.BatchSize, a.rng))
}

// update takes one step down the mean loss of δ = Q(s, a) − y.
func (a *Agent) update(batch *replay.Batch) error {
	deltas := a.targets(batch) // each y gives way to its δ
	outputs := a.online.Forward(batch.Obs)
	slope, limit := 2/float32(len(deltas)), float32(math.Inf(1)) // of the mean of δ²
	if a.settings.Loss == "huber" {
		slope, limit = slope/2, 1
	}
	clear(a.gradient)
	var squares, values float32
	for i, y := range deltas {
		action := int(batch.Action[i])
		delta := a.q(outputs[i*a.outputs:], action) - y
		deltas[i], squares, values = delta, squares+delta*delta, values+y+delta
		if delta*delta > limit {
			delta = float32(math.Copysign(1, float64(delta)))
		}
		a.setGradient(a.gradient[i*a.outputs:], action, slope*batch.Weight[i]*delta)
	}
	if !(squares <= math.MaxFloat32) {
		return fmt.Errorf("%w: ddqn's loss is no longer finite; try a lower agent.learning_rate", agents.ErrDiverged)
	}
	a.Log("loss", float64(squares)/float64(len(deltas)))
	a.Log("q", float64(values)/float64(len(deltas)))
	a.online.Backward(a.gradient[:len(outputs)], nil)
	imitates := a.progress.Steps >= a.settings.ImitateAfter && a.spent >= a.settings.ImitateShare
	if imitates && len(a.progress.Best.Actions) > 0 {
		a.imitate()
	}
	a.optimizer.Step()
	a.target.Follow(a.online, a.settings.Tau)
	a.replay.Prioritize(deltas)
	a.progress.Updates++
	return nil
}

// targets returns y = r + γⁿ·Q_target(s′, a′). It is the online network that chooses a′: letting one network
// both choose and evaluate would overrate whichever action its noise favours.
func (a *Agent) targets(batch *replay.Batch) []float32 {
	online, target, y := a.online.Forward(batch.Next), a.target.Forward(batch.Next), a.deltas
	for i := range y {
		y[i] = batch.Reward[i] + batch.Discount[i]*a.q(target[i*a.outputs:], a.best(online[i*a.outputs:]))
	}
	return y
}

// best is the action with the highest Q in a row of outputs.
func (a *Agent) best(row []float32) (action int) {
	for i, x := range row[1:a.actions] {
		var higher int // a mask, since a branch would often be mispredicted
		if x > row[action] {
			higher = 1
		}
		action += (i + 1 - action) & -higher
	}
	return action
}

// q reads a row of outputs. With duelling heads, Q(s, a) = V(s) + A(s, a) − the mean of A.
func (a *Agent) q(row []float32, action int) float32 {
	if !a.settings.Dueling {
		return row[action]
	}
	var sum float32
	for _, advantage := range row[:a.actions] {
		sum += advantage
	}
	return row[a.actions] + row[action] - sum/float32(a.actions)
}

// setGradient turns a row of zeros into the gradient by the outputs, given that by q.
func (a *Agent) setGradient(row []float32, action int, dq float32) {
	if a.settings.Dueling {
		for i := range a.actions {
			row[i] = -dq / float32(a.actions)
		}
		row[a.actions] = dq
	}
	row[action] += dq
}

// Memory is the bytes of the replay after so many steps.
func (a *Agent) Memory(steps int) int64 { return a.replay.Memory(steps) }

// Updates is the number of gradient steps so far.
func (a *Agent) Updates() int { return a.progress.Updates }
