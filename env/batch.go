package env

import (
	"errors"
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/settings"
)

// A Batch is several like environments, which its user resets and steps one by one. It checks each action and each
// step, and keeps the episodes. Different environments may be used from different goroutines at once.
// A [Vector] is a batch that resets itself.
type Batch struct {
	// OnReset, if set, is called before environment i is reset, and OnStep after each step.
	OnReset func(i int) error
	OnStep  func(episode Episode, ended bool)

	spec    Spec
	members []member
}

// An Episode is what one environment has done since its reset.
type Episode struct {
	Env    Env
	Index  int     // of Env in its batch
	Return float64 // the sum of its rewards, before any normalisation
	Steps  int
	// Seed and Actions play it again. Actions has a row for each step, and is valid until the next reset.
	Seed    uint64
	Actions []float32
}

// A member is an environment and the history that decides its state.
type member struct {
	Episode
	scaled  *rewardScaler // nil unless its rewards are normalised
	stopped error         // why it can take no step; nil while an episode is under way
}

// NewBatch takes separate instances of one environment, and resets none. It panics if there are none.
func NewBatch(envs []Env) *Batch {
	b := &Batch{spec: envs[0].Spec(), members: make([]member, len(envs))}
	for i, e := range envs {
		b.place(i, e)
	}
	return b
}

func (b *Batch) place(i int, e Env) {
	scaled, _ := As[*rewardScaler](e)
	b.members[i] = member{Episode{Env: e, Index: i}, scaled, ErrEnded}
}

// MakeBatch builds so many of a registered environment.
func MakeBatch(id string, values settings.Values, count int) (*Batch, error) {
	first, err := Make(id, values)
	if err != nil {
		return nil, err
	}
	envs, err := Replicate(first, count, id, values)
	if err != nil {
		return nil, errors.Join(err, Close(first))
	}
	return NewBatch(envs), nil
}

// Share gives all the normalising wrappers one set of statistics. The environments then need one goroutine.
func (b *Batch) Share(statistics []*Moments) {
	for _, m := range b.members {
		share(m.Env, statistics)
	}
}

func share(e Env, statistics []*Moments) {
	for i, n := range normalizers(e) {
		n.moments = statistics[i]
	}
}

// Replace closes environment i, which is between episodes, and puts e, which has the same spaces and wrappers,
// in its place.
func (b *Batch) Replace(i int, e Env) error {
	old := b.members[i].Env
	shared := Statistics(old)
	if len(Statistics(e)) != len(shared) {
		return errors.Join(errors.New("the new environment has other normalising wrappers"), Close(e))
	}
	share(e, shared)
	b.place(i, e)
	b.spec.MaxSteps = max(b.spec.MaxSteps, e.Spec().MaxSteps)
	return Close(old)
}

// Play plays a whole episode in environment i. The policy returns the action for an observation.
func (b *Batch) Play(i int, seed uint64, policy func(obs []float32) []float32) (Episode, error) {
	obs, err := b.Reset(i, seed)
	for step := (Step{Obs: obs}); err == nil && !step.Done(); {
		action := policy(step.Obs)
		if err = b.Check(i, action); err == nil {
			err = b.Step(i, action, &step)
		}
	}
	return b.Episode(i), err
}

// Close closes the environments.
func (b *Batch) Close() (err error) {
	for _, m := range b.members {
		err = errors.Join(err, Close(m.Env))
	}
	return err
}

// Len is the number of environments.
func (b *Batch) Len() int { return len(b.members) }

// Episode returns that of environment i, whether it is under way or has ended.
func (b *Batch) Episode(i int) Episode { return b.members[i].Episode }

// Reset starts an episode in environment i, and returns its first observation.
func (b *Batch) Reset(i int, seed uint64) ([]float32, error) {
	if b.OnReset != nil {
		if err := b.OnReset(i); err != nil {
			return nil, err
		}
	}
	m := &b.members[i]
	m.Episode, m.stopped = Episode{Env: m.Env, Index: i, Seed: seed, Actions: m.Actions[:0]}, nil
	obs := m.Env.Reset(seed)
	if len(obs) != b.spec.Observation.Dim() {
		m.stopped = b.misshapen(obs)
	}
	return obs, m.stopped
}

// Check reports why environment i cannot take an action. Check them all first, and a mistake moves none.
func (b *Batch) Check(i int, action []float32) error {
	if err := b.members[i].stopped; err != nil {
		return err
	}
	if !b.spec.Action.Contains(action) {
		return fmt.Errorf("%w: %v is not in %v", ErrAction, action, b.spec.Action)
	}
	return nil
}

// Step takes a checked action in environment i, and fills in what that led to. It refuses the faults of an
// environment that would otherwise pass for an agent's, or never end. An error ends the episode.
func (b *Batch) Step(i int, action []float32, to *Step) error {
	m := &b.members[i]
	step, err := m.Env.Step(action)
	// Taken apart at once, since a copy of the whole would wait for its flags to be stored.
	obs, reward, terminated, truncated := step.Obs, step.Reward, step.Terminated, step.Truncated
	to.Obs, to.Reward, to.Terminated, to.Truncated = obs, reward, terminated, truncated
	done := terminated || truncated
	switch {
	case err != nil:
	case len(obs) != b.spec.Observation.Dim():
		err = b.misshapen(obs)
	case !(math.Abs(reward) <= math.MaxFloat64):
		err = fmt.Errorf("the environment gave the reward %v", reward)
	case m.Steps+1 >= b.spec.MaxSteps && !done:
		err = errors.New("an episode outlasted the environment's MaxSteps: wrap it in env.TimeLimit")
	default:
		m.record(action, reward)
		if b.OnStep != nil {
			b.OnStep(m.Episode, done)
		}
	}
	if err != nil || done {
		m.stopped = ErrEnded
	}
	return err
}

func (m *member) record(action []float32, reward float64) {
	if m.scaled != nil {
		reward = m.scaled.raw
	}
	m.Return += reward
	m.Steps++
	if len(action) == 1 { // the usual case, for which a copy is slow
		m.Actions = append(m.Actions, action[0])
	} else {
		m.Actions = append(m.Actions, action...)
	}
}

func (b *Batch) misshapen(obs []float32) error {
	return fmt.Errorf("the environment gave %d numbers for an observation in %v", len(obs), b.spec.Observation)
}
