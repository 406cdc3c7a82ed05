package env

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Vector steps several like environments together, and starts a new episode in each one that ends.
// A reset is never a step: every transition lies within one episode and holds its true next observation.
//
// Slow environments step on all cores (see [Spec]), with the same result as on one.
// Normalising wrappers around the environments come to share one set of statistics.
type Vector struct {
	// OnEpisode, if set, is called as an episode ends, before its environment is reset.
	OnEpisode func(Episode)

	batch               *Batch
	seeds               []rand.PCG // of each environment's episodes
	obs, previous, next []float32
	transitions         []Transition
	errs                []error       // of the last step
	stepTime            time.Duration // of one
	shares              bool          // they have statistics

	stepParts func() // steps them with actions, in so many parts
	parts     int
	actions   []float32
}

// NewVector starts an episode in each of envs, which must be separate instances of one environment.
// The seed decides the seeds of all their episodes. It panics if there are none.
func NewVector(envs []Env, seed uint64) *Vector {
	batch := NewBatch(envs)
	size := len(envs) * batch.spec.Observation.Dim()
	v := &Vector{
		batch: batch, seeds: make([]rand.PCG, len(envs)), transitions: make([]Transition, len(envs)),
		obs: make([]float32, size), previous: make([]float32, size), next: make([]float32, size),
	}
	v.errs, v.shares, v.stepTime = make([]error, len(envs)), len(Statistics(envs[0])) > 0, batch.spec.StepTime
	batch.Share(Statistics(envs[0]))
	for i := range envs {
		v.seeds[i].Seed(seed, uint64(i))
		_ = v.reset(i) // the first Step reports a fault
	}
	return v
}

// Replace closes environment i, and puts e, which has the same spaces and wrappers, in its place. It is for the time
// between two episodes: in OnEpisode, or before LoadState.
func (v *Vector) Replace(i int, e Env) error {
	v.stepTime = e.Spec().StepTime
	return v.batch.Replace(i, e)
}

// Env returns environment i.
func (v *Vector) Env(i int) Env { return v.batch.members[i].Env }

// Close closes the environments.
func (v *Vector) Close() error { return v.batch.Close() }

// Len is the number of environments.
func (v *Vector) Len() int { return v.batch.Len() }

// Obs returns a row of observations for each environment, valid until the next Step.
func (v *Vector) Obs() []float32 { return v.obs }

// Statistics returns those that the environments' normalising wrappers share. See [Freeze].
func (v *Vector) Statistics() []*Moments { return Statistics(v.batch.members[0].Env) }

// Step takes a row of actions for each environment. The transitions are valid until the next call.
// If any action is outside the space, no environment moves.
func (v *Vector) Step(actions []float32) ([]Transition, error) {
	dim := v.batch.spec.Action.Dim()
	if len(actions) != dim*v.Len() {
		return nil, fmt.Errorf("%w: got %d numbers for %d environments of %v",
			ErrAction, len(actions), v.Len(), v.batch.spec.Action)
	}
	for i := range v.Len() {
		if err := v.batch.Check(i, actions[i*dim:][:dim]); err != nil {
			return nil, err
		}
	}
	v.obs, v.previous = v.previous, v.obs
	together := v.stepTogether(actions)
	for i := range v.Len() {
		if !together {
			v.step(i, actions[i*dim:][:dim])
		}
		if v.errs[i] != nil {
			return nil, v.errs[i]
		}
		if t := &v.transitions[i]; !t.Terminated && !t.Truncated {
			continue
		}
		if v.OnEpisode != nil {
			v.OnEpisode(v.batch.Episode(i))
		}
		if err := v.reset(i); err != nil {
			return nil, err
		}
	}
	return v.transitions, nil
}

// stepTogether steps the environments on several cores, if that pays.
func (v *Vector) stepTogether(actions []float32) bool {
	workers := v.workers()
	if workers < 2 {
		return false
	}
	if workers != v.parts {
		parts, dim := make([]func(), workers), v.batch.spec.Action.Dim()
		for part := range parts {
			parts[part] = func() {
				for i := part * v.Len() / workers; i < (part+1)*v.Len()/workers; i++ {
					v.step(i, v.actions[i*dim:][:dim])
				}
			}
		}
		v.parts, v.stepParts = workers, parallel.Split(true, parts...)
	}
	v.actions = actions
	v.stepParts()
	return true
}

// workers is how many cores have enough to do. Wrappers that share statistics must take their turns.
func (v *Vector) workers() int {
	const (
		leastWork = 4 * time.Microsecond  // for a core to be worth the hand-over
		overhead  = 300 * time.Nanosecond // of any step
	)
	useful := min(v.Len(), v.Len()*int(v.stepTime+overhead)/int(leastWork))
	if useful < 2 || v.stepTime == 0 || v.shares {
		return 1
	}
	return min(useful, parallel.Workers(), parallel.MaxParts)
}

func (v *Vector) step(i int, action []float32) {
	var step Step
	v.errs[i] = v.batch.Step(i, action, &step)
	t := &v.transitions[i]
	t.Obs, t.Action, t.Next = v.row(v.previous, i), action, v.row(v.next, i)
	t.Reward, t.Terminated, t.Truncated = step.Reward, step.Terminated, step.Truncated
	copy(t.Next, step.Obs)
	copy(v.row(v.obs, i), step.Obs)
}

func (v *Vector) reset(i int) error {
	obs, err := v.batch.Reset(i, v.seeds[i].Uint64())
	copy(v.row(v.obs, i), obs)
	return err
}

func (v *Vector) row(rows []float32, i int) []float32 {
	dim := v.batch.spec.Observation.Dim()
	return rows[i*dim : (i+1)*dim : (i+1)*dim]
}
