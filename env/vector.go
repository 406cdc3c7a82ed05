package env

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// A Vector steps several like environments together, and starts a new episode in each one that ends.
// A reset is never a step: every transition lies within one episode and holds its true next observation.
//
// Normalising wrappers around the environments come to share one set of statistics.
type Vector struct {
	// OnEpisode, if set, is called as an episode ends, before its environment is reset.
	OnEpisode func(Episode)

	spec                Spec
	members             []member
	obs, previous, next []float32
	transitions         []Transition
}

// An Episode is one that has just ended.
type Episode struct {
	Env    Env
	Return float64 // the sum of its rewards, before any normalisation
	Steps  int
	// Seed and Actions play it again. Actions has a row for each step, and is valid only during OnEpisode.
	Seed    uint64
	Actions []float32
}

// A member is an environment and the history that decides its state.
type member struct {
	env     Env
	scaled  *rewardScaler // nil unless its rewards are normalised
	seeds   rand.PCG
	episode Episode
}

// NewVector starts an episode in each of envs, which must be separate instances of one environment.
// The seed decides the seeds of all their episodes. It panics if there are none.
func NewVector(envs []Env, seed uint64) *Vector {
	spec := envs[0].Spec()
	size := len(envs) * spec.Observation.Dim()
	v := &Vector{
		spec: spec, members: make([]member, len(envs)), transitions: make([]Transition, len(envs)),
		obs: make([]float32, size), previous: make([]float32, size), next: make([]float32, size),
	}
	shared := Statistics(envs[0])
	for i, e := range envs {
		for j, n := range normalizers(e) {
			n.moments = shared[j]
		}
		m := &v.members[i]
		m.env = e
		m.scaled, _ = As[*rewardScaler](e)
		m.seeds.Seed(seed, uint64(i))
		copy(v.row(v.obs, i), m.reset(m.seeds.Uint64()))
	}
	return v
}

// Close closes the environments.
func (v *Vector) Close() (err error) {
	for _, m := range v.members {
		err = errors.Join(err, Close(m.env))
	}
	return err
}

// Len is the number of environments.
func (v *Vector) Len() int { return len(v.members) }

// Obs returns a row of observations for each environment, valid until the next Step.
func (v *Vector) Obs() []float32 { return v.obs }

// Statistics returns those that the environments' normalising wrappers share. See [Freeze].
func (v *Vector) Statistics() []*Moments { return Statistics(v.members[0].env) }

// Step takes a row of actions for each environment. The transitions are valid until the next call.
// If any action is outside the space, no environment moves.
func (v *Vector) Step(actions []float32) ([]Transition, error) {
	dim := v.spec.Action.Dim()
	if len(actions) != dim*v.Len() {
		return nil, fmt.Errorf("%w: got %d numbers for %d environments of %v",
			ErrAction, len(actions), v.Len(), v.spec.Action)
	}
	for i := range v.members {
		if action := actions[i*dim:][:dim]; !v.spec.Action.Contains(action) {
			return nil, fmt.Errorf("%w: %v is not in %v", ErrAction, action, v.spec.Action)
		}
	}
	v.obs, v.previous = v.previous, v.obs
	for i := range v.members {
		m, action := &v.members[i], actions[i*dim:][:dim]
		step, err := m.step(action, &v.spec)
		if err != nil {
			return nil, err
		}
		t := &v.transitions[i]
		t.Obs, t.Action, t.Next = v.row(v.previous, i), action, v.row(v.next, i)
		t.Reward, t.Terminated, t.Truncated = step.Reward, step.Terminated, step.Truncated
		copy(t.Next, step.Obs)
		if step.Done() {
			if v.OnEpisode != nil {
				v.OnEpisode(m.episode)
			}
			step.Obs = m.reset(m.seeds.Uint64())
		}
		copy(v.row(v.obs, i), step.Obs)
	}
	return v.transitions, nil
}

func (v *Vector) row(rows []float32, i int) []float32 {
	dim := v.spec.Observation.Dim()
	return rows[i*dim : (i+1)*dim : (i+1)*dim]
}

func (m *member) reset(seed uint64) []float32 {
	m.episode = Episode{Env: m.env, Seed: seed, Actions: m.episode.Actions[:0]}
	return m.env.Reset(seed)
}

// step also refuses the faults of an environment that would otherwise pass for an agent's, or never end.
func (m *member) step(action []float32, spec *Spec) (Step, error) {
	step, err := m.env.Step(action)
	if err != nil {
		return step, err
	}
	m.episode.Actions = append(m.episode.Actions, action...)
	m.episode.Steps++
	if m.scaled != nil {
		m.episode.Return += m.scaled.raw
	} else {
		m.episode.Return += step.Reward
	}
	switch {
	case len(step.Obs) != spec.Observation.Dim():
		return step, fmt.Errorf("the environment gave %d numbers for an observation in %v",
			len(step.Obs), spec.Observation)
	case math.IsNaN(step.Reward) || math.IsInf(step.Reward, 0):
		return step, fmt.Errorf("the environment gave the reward %v", step.Reward)
	case m.episode.Steps >= spec.MaxSteps && !step.Done():
		return step, errors.New("an episode outlasted the environment's MaxSteps: wrap it in env.TimeLimit")
	}
	return step, nil
}
