package train

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
)

// An Outcome is what an episode or a policy achieved.
type Outcome struct {
	// Estimate is good enough to rank by: an [env.Designer]'s cheap score, and otherwise the return.
	Estimate float64
	// Design is nil unless the environment is an [env.Designer].
	Design env.Design

	score func() (float64, error)
}

// Score is the figure to report: the design's converged score, computed once, and without a design the Estimate.
func (o *Outcome) Score() (float64, error) {
	if o.Design == nil {
		return o.Estimate, nil
	}
	return o.score()
}

func estimate(episode env.Episode) float64 {
	if designer, ok := env.As[env.Designer](episode.Env); ok {
		return designer.Score()
	}
	return episode.Return
}

func newOutcome(episode env.Episode) *Outcome {
	outcome := &Outcome{Estimate: estimate(episode)}
	if designer, ok := env.As[env.Designer](episode.Env); ok {
		outcome.Design = designer.Design()
		outcome.score = sync.OnceValues(outcome.Design.Score)
	}
	return outcome
}

// A Result is where a run stands.
type Result struct {
	Episodes, Steps, Updates int
	Seconds                  float64
	// Learns is set for an [agents.Learner], whose final policy may well differ from its best episode.
	Learns bool
	// MeanReturn is that of the policy without exploration, or NaN if it has diverged.
	MeanReturn float64
	// Final is the policy's: its mean return, or the design of its median episode. It is nil if it has diverged.
	Final *Outcome
	// Best is that of the best episode. Once the budget is spent, Final is a candidate too.
	// It is nil if training diverged in the first episode.
	Best *Outcome
}

// unjudged is the result but for the policy.
func (r *Run) unjudged() Result {
	_, learns := r.agent.(agents.Learner)
	return Result{
		Episodes: len(r.state.Episodes), Steps: r.state.Steps, Updates: r.updates(), Seconds: r.state.Seconds,
		Learns: learns, MeanReturn: math.NaN(), Best: r.best,
	}
}

// Judge plays the policy without exploration for run.eval_episodes episodes, in an environment of its own and
// with seeds that training never sees. These steps are outside the budget.
func (r *Run) Judge() (Result, error) {
	result := r.unjudged()
	outcomes, meanReturn, err := r.playPolicy()
	if err != nil {
		return result, err
	}
	result.MeanReturn, result.Final = meanReturn, &Outcome{Estimate: meanReturn}
	if r.designs() {
		slices.SortStableFunc(outcomes, func(a, b *Outcome) int { return cmp.Compare(a.Estimate, b.Estimate) })
		result.Final = outcomes[(len(outcomes)-1)/2]
	}
	if r.best == nil || r.Progress() == 1 && result.Final.Estimate >= r.best.Estimate {
		result.Best = result.Final
	}
	return result, nil
}

func (r *Run) playPolicy() (outcomes []*Outcome, meanReturn float64, err error) {
	e, err := r.spareEnv()
	if err != nil {
		return nil, 0, err
	}
	var (
		first             []float32
		total             float64
		underway, repeats bool
	)
	stage := env.NewVector([]env.Env{e}, stream(r.config.Seed, judgingStream).Uint64())
	stage.OnEpisode = func(episode env.Episode) {
		outcomes, underway = append(outcomes, newOutcome(episode)), false
		if len(outcomes) == 1 {
			first = slices.Clone(episode.Actions)
		} else if len(outcomes) == 2 {
			// A design task that another seed does not change has no more to show.
			repeats = r.designs() && episode.Return == total && slices.Equal(first, episode.Actions)
		}
		total += episode.Return
	}
	starter, _ := r.agent.(agents.Starter)
	for len(outcomes) < r.config.EvalEpisodes && !repeats {
		if !underway && starter != nil {
			starter.StartEpisode()
		}
		underway = true
		action := r.agent.Act(stage.Obs(), false)
		if _, err := stage.Step(action); err != nil {
			return nil, 0, blame(err, action)
		}
	}
	return outcomes, total / float64(len(outcomes)), nil
}

// spareEnv returns an environment that training does not use, with its normalisers fixed as they stand.
func (r *Run) spareEnv() (_ env.Env, err error) {
	if r.spare == nil {
		if r.spare, err = env.Make(r.config.Env, r.config.EnvSettings); err != nil {
			return nil, err
		}
	}
	return r.spare, env.Freeze(r.spare, r.envs.Statistics())
}
