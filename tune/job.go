package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// A Job is one set of settings to train and score. It is plain data, and needs no file.
type Job struct {
	ID         string // the same whenever this job of this study is run
	Env, Agent string
	Build      string            // the only one that may run it, if it has a plug-in
	Settings   map[string]string // all of them, under their full keys
	Seeds      []int
	Objective  string
	Rungs      []float64 // the shares of the budget at which it asks whether to go on
	KeepDesign bool
	// Script is the content of the agent's file, if it is one. ScriptAt is where a worker has found that file.
	Script   []byte `json:",omitempty"`
	ScriptAt string `json:"-"`
}

// An Outcome is what came of a job.
type Outcome struct {
	Scores  []float64 // for each seed, if it ran to the end
	Rungs   []float64 // its estimated objective at each rung that it reached
	Pruned  bool
	Failure string
	Spent   float64 // the share of its budget
	Steps   int
	Seconds float64
	Design  string // the CSV of the last seed's design, if the job keeps it and the environment has one
}

// A Referee follows a job. Its methods may be called from any goroutine, and again if the job is.
type Referee interface {
	// Started says that the job no longer waits in a queue.
	Started()
	// Prune reports whether a job whose objective stands at value should stop at this rung.
	Prune(rung int, value float64) bool
}

// An Executor runs a job somewhere. An error ends the search; a job that fails is an Outcome.
type Executor func(ctx context.Context, job Job, referee Referee) (Outcome, error)

// Local is the Executor that runs a job in the calling goroutine.
func Local(ctx context.Context, job Job, referee Referee) (Outcome, error) {
	return job.Run(ctx, referee)
}

// Run trains on every seed, once that fits in the memory beside other jobs. The only error is ctx's.
func (j Job) Run(ctx context.Context, referee Referee) (Outcome, error) {
	var outcome Outcome
	if err := j.run(ctx, referee, &outcome); err != nil {
		if ctx.Err() != nil {
			return Outcome{}, ctx.Err()
		}
		outcome.Scores, outcome.Failure = nil, err.Error()
	}
	return outcome, nil
}

func (j Job) config(seed int) (train.Config, error) {
	values := settings.Values{}
	for key, text := range j.Settings {
		values[key] = text
	}
	var script *agents.Entry
	if j.Script != nil {
		var err error
		if script, err = agents.Load(cmp.Or(j.ScriptAt, j.Agent), j.Script); err != nil {
			return train.Config{}, err
		}
	}
	return train.ResolveScript(script, values, settings.Values{"run.seed": seed})
}

func (j Job) run(ctx context.Context, referee Referee, outcome *Outcome) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // settings that nobody has tried before may well break an agent
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	together := 1
	if len(j.Rungs) > 0 {
		together = len(j.Seeds) // a rung needs them all
	}
	release, err := j.reserve(ctx, together)
	if err != nil {
		return err
	}
	defer release()
	referee.Started()
	start := time.Now()
	defer func() { outcome.Seconds = time.Since(start).Seconds() }()
	for seeds := range slices.Chunk(j.Seeds, together) {
		if err := j.train(ctx, seeds, referee, outcome); err != nil {
			return err
		}
	}
	return nil
}

// reserve waits for the memory of so many runs.
func (j Job) reserve(ctx context.Context, runs int) (release func(), err error) {
	config, err := j.config(j.Seeds[0])
	if err != nil {
		return nil, err
	}
	bytes, err := train.Memory(config, runs)
	if err != nil {
		return nil, err
	}
	// Under another budget than steps, the estimate is only an upper bound.
	if runs > 1 && config.Steps > 0 && bytes > parallel.Memory() {
		return nil, fmt.Errorf("%d seeds at once need %d MiB, of %d: take fewer --seeds, or --pruner none",
			runs, bytes>>20, parallel.Memory()>>20)
	}
	return parallel.Reserve(ctx, bytes)
}

// train runs seeds side by side, and adds what came of them to outcome.
func (j Job) train(ctx context.Context, seeds []int, referee Referee, outcome *Outcome) error {
	var runs []*train.Run
	defer func() {
		for _, run := range runs {
			outcome.Steps += run.Steps()
			outcome.Spent += run.Progress() / float64(len(j.Seeds))
			_ = run.Close() // the scores stand
		}
	}()
	for _, seed := range seeds {
		if err := ctx.Err(); err != nil {
			return err
		}
		config, err := j.config(seed)
		if err != nil {
			return err
		}
		run, err := train.New(config)
		if err != nil {
			return err
		}
		run.SkipCurve, run.SkipShortlist = true, j.Objective != ObjectiveBest
		runs = append(runs, run)
	}
	for rung, share := range j.Rungs {
		estimates, err := j.advance(ctx, runs, share, estimate)
		if errors.Is(err, errNothing) {
			break // its first episode may be long because it is good
		} else if err != nil {
			return err
		}
		if runs[0].Progress() == 1 {
			break // there is nothing left to save
		}
		outcome.Rungs = append(outcome.Rungs, mean(estimates))
		outcome.Pruned = referee.Prune(rung, mean(estimates))
		if outcome.Pruned {
			return nil
		}
	}
	var design env.Design
	scores, err := j.advance(ctx, runs, 1, func(o *train.Outcome) (float64, error) {
		design = o.Design
		return o.Score(ctx)
	})
	outcome.Scores = append(outcome.Scores, scores...)
	if err != nil || design == nil || !j.KeepDesign {
		return err
	}
	var csv strings.Builder
	err = design.Write(&csv, runs[len(runs)-1].Config().Command())
	outcome.Design = csv.String()
	return err
}

// errNothing is for an agent with a loop of its own.
var errNothing = errors.New("the agent has given no policy to score: return one, or try --objective best")

// A measure gives the value of an outcome.
type measure func(*train.Outcome) (float64, error)

func estimate(o *train.Outcome) (float64, error) { return o.Estimate, nil }

// advance trains each run up to a share of its budget, and measures its objective.
func (j Job) advance(ctx context.Context, runs []*train.Run, share float64, measure measure) ([]float64, error) {
	var values []float64
	for _, run := range runs {
		if err := run.Train(ctx, share, nil); err != nil {
			return nil, err
		}
		result, err := run.Evaluate(ctx)
		if err != nil {
			return nil, err
		}
		evaluated := result.Final
		if j.Objective == ObjectiveBest {
			evaluated = result.Best
		}
		if evaluated == nil && share < 1 {
			evaluated = run.Recent()
		}
		if evaluated == nil {
			return nil, errNothing
		}
		value, err := measure(evaluated)
		if err != nil {
			return nil, err
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, fmt.Errorf("the score is %v", value)
		}
		values = append(values, value)
	}
	return values, nil
}

// mean is NaN for no values.
func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
