package env

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/gyrogym/gyrogym/spaces"
)

// An Env is a task that an agent plays in episodes. It is not safe for concurrent use.
// One that holds a file, a process or a device also implements [io.Closer], and is closed after its last episode.
type Env interface {
	Spec() Spec
	// Reset starts an episode, and returns its first observation, valid until the next call.
	Reset(seed uint64) []float32
	// Step takes one action. An action outside the space is an error, never repaired.
	Step(action []float32) (Step, error)
}

// A Spec is what an agent may know of an environment before it plays.
type Spec struct {
	Observation spaces.Box
	Action      spaces.Space
	MaxSteps    int // no episode is longer
	Bytes       int // roughly what an instance takes, if that can be much
	// StepTime, if set, is roughly how long a step takes, and says that instances share nothing that a step changes.
	// A [Vector] then steps them on all cores, where that pays.
	StepTime time.Duration
	// Model, if set, describes the dynamics to agents that plan. Its type is the environment's own.
	Model any
	// Chance is set if each episode draws its conditions by its seed, so that a high score may be mere luck.
	Chance *Chance
}

// Chance says how to evaluate a policy whose episodes draw their conditions. A run's result is then the policy's mean
// score, and no episode is its best.
type Chance struct {
	// HeldOut are seeds whose draws stand for all, and which training does not meet. An evaluation curve takes only
	// the first few.
	HeldOut []uint64
	// Nominal is the seed of the episode whose design a run saves.
	Nominal uint64
}

// A Model can build the environment that it describes. A wrapper passes a Spec's model on, though it may change what
// actions do or earn, so a run checks that a planner's episodes come out alike in both.
type Model interface{ NewEnv() (Env, error) }

// A Step is what an action led to.
type Step struct {
	Obs        []float32 // valid until the next call
	Reward     float64
	Terminated bool // the task is over: nothing more can be earned
	Truncated  bool // a limit cut the episode short: the state still has a value
}

// Done reports whether the episode has ended, either way.
func (s Step) Done() bool { return s.Terminated || s.Truncated }

// A Transition is one step as a learner sees it. Its slices are valid only during the call that it is passed to.
type Transition struct {
	Obs, Action           []float32
	Reward                float64
	Next                  []float32 // the true next observation, also at an episode's end
	Terminated, Truncated bool
}

// Errors that Step returns, possibly wrapped.
var (
	ErrAction = errors.New("the action is outside the action space")
	ErrEnded  = errors.New("no episode is under way: call Reset")
)

// A Designer is an environment whose episode builds something worth keeping, such as a shaking protocol.
// Its methods speak of the episode that has just ended.
type Designer interface {
	// Score is the episode's objective as the simulation estimates it, whatever the reward was. It is cheap.
	Score() float64
	// Design returns what the episode built. It stays valid after later episodes.
	Design() Design
}

// A Design is what an episode built.
type Design interface {
	// Score is the objective, computed with care. This is the figure to report.
	Score() (float64, error)
	// Write saves the design as CSV, with the command that made it.
	Write(w io.Writer, command string) error
}

// A ContextScorer is a [Design] whose scoring can be stopped.
type ContextScorer interface {
	ScoreContext(ctx context.Context) (float64, error)
}

// Score returns a design's score, or ctx's error as soon as that ends.
// A design that is no [ContextScorer] is then left to finish by itself.
func Score(ctx context.Context, design Design) (float64, error) {
	if scorer, ok := design.(ContextScorer); ok {
		return scorer.ScoreContext(ctx)
	}
	var score float64
	done := make(chan error, 1)
	go func() {
		var err error
		score, err = design.Score()
		done <- err
	}()
	select {
	case err := <-done:
		return score, err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Close frees what each environment holds, if it or one that it wraps is an [io.Closer]. It passes over a nil.
func Close(envs ...Env) (err error) {
	for _, e := range envs {
		if closer, ok := As[io.Closer](e); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}

// As finds an optional interface on e, or on an environment that e wraps with an Unwrap() Env method.
func As[T any](e Env) (T, bool) {
	for {
		found, ok := e.(T)
		wrapper, wraps := e.(interface{ Unwrap() Env })
		if ok || !wraps {
			return found, ok
		}
		e = wrapper.Unwrap()
	}
}
