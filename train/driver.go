package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
)

// driving is what a run knows of an agent that keeps its own loop.
type driving struct {
	agents.Driver
	started   bool
	setUp     time.Duration // kept off the clock
	widest    int           // the most environments that it has made at once
	uncounted int           // steps past the budget
	overdue   bool          // it was stopped for that
}

// maxStepRate is more steps than a second can hold.
const maxStepRate = 1e7

func (r *Run) startDriver(ctx context.Context) error {
	if r.driver == nil || r.driver.started {
		return nil
	}
	r.driver.started = true
	return r.driver.Start(ctx, agents.Arena{
		EnvID: r.config.Env, Seed: r.config.Seed,
		Steps: r.stepBound(), Bound: r.config.Episodes > 0 || r.config.Seconds > 0,
		Envs: r.driverEnvs, Spent: func() bool { return r.Progress() == 1 }, Overdue: r.overdue,
	})
}

func (r *Run) stepBound() int {
	if r.config.Seconds > 0 {
		return min(r.mostSteps(), 1+int(maxStepRate*r.config.Seconds))
	}
	return r.mostSteps()
}

// overdue leaves room for a last rollout. It goes by steps where it can, so that a run repeats itself exactly.
func (r *Run) overdue() bool {
	late := r.config.Seconds > 0 && r.state.Seconds > 10+1.1*r.config.Seconds
	if late || r.driver.uncounted > r.stepBound()+100_000+10_000*r.driver.widest {
		r.driver.overdue = true
	}
	return r.driver.overdue
}

// driverEnvs makes environments that follow the curriculum as they are reset.
func (r *Run) driverEnvs(count int) (*env.Batch, error) {
	batch, err := env.MakeBatch(r.config.Env, r.stageSettings(ownStage), count)
	if err != nil {
		return nil, err
	}
	r.driver.widest = max(r.driver.widest, count)
	stages := make([]int, count)
	batch.Share(r.envs.Statistics())
	batch.OnStep = func(episode env.Episode, ended bool) { r.count(episode, ended, stages[episode.Index]) }
	batch.OnReset = func(i int) error {
		due := r.stageDue()
		if due == stages[i] {
			return nil
		}
		e, err := env.Make(r.config.Env, r.stageSettings(due))
		if err != nil {
			return err
		}
		stages[i] = due
		return batch.Replace(i, e)
	}
	return batch, nil
}

// count takes a vector's steps one by one, so that the budget can end among them.
func (r *Run) count(episode env.Episode, ended bool, stage int) {
	if r.Progress() == 1 {
		r.driver.uncounted++
		return
	}
	r.state.Steps++
	if ended {
		r.addEpisode(episode, stage)
	}
}

// overrunning is true between the end of the budget and that of a driver's loop, which may yet return a policy.
func (r *Run) overrunning() bool { return r.driver != nil && !r.state.Exhausted && r.Progress() == 1 }

// freeSetUp is how long a driver may take to its first step off the clock, as other agents are built off it.
const freeSetUp = 5 * time.Second

func (r *Run) drive(ctx context.Context) (err error) {
	r.state.Exhausted, err = r.driver.Drive(ctx)
	if r.state.Steps == 0 && r.driver.setUp < freeSetUp {
		r.driver.setUp += time.Since(r.started)
		r.started = time.Now()
	}
	return cmp.Or(err, r.fault)
}

// driverWarning tells of a loop that did not keep to its budget, or is empty.
func (r *Run) driverWarning() string {
	switch name := r.config.Agent; {
	case r.driver == nil:
	case r.driver.overdue:
		return name + " went on long after its budget, and was stopped: a loop `while taken < steps` ends in time"
	case 10*r.driver.uncounted > r.state.Steps:
		return fmt.Sprintf("%s took %d steps past its budget: they count for nothing, but its final policy may "+
			"have learned from them", name, r.driver.uncounted)
	}
	return ""
}

// errUnsaid is the error of evaluating a driver that has given no policy.
var errUnsaid = errors.New("the agent has given no policy")

// policy returns how the agent acts without exploring.
func (r *Run) policy(ctx context.Context) (agents.Policy, error) {
	if r.driver == nil {
		return func(obs []float32) ([]float32, error) { return r.agent.Act(obs, false), nil }, nil
	}
	policy, err := r.driver.Policy(ctx)
	if policy == nil && err == nil {
		return nil, errUnsaid
	}
	return policy, err
}

// Recent returns the mean score of the last quarter of the episodes, or nil before the first.
// It says how a run is going while there is no policy to evaluate.
func (r *Run) Recent() *Outcome {
	recent := r.state.Episodes[len(r.state.Episodes)*3/4:]
	if len(recent) == 0 {
		return nil
	}
	mean := &Outcome{}
	for _, episode := range recent {
		mean.Estimate += episode.Score / float64(len(recent))
	}
	return mean
}
