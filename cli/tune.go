package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
	"github.com/gyrogym/gyrogym/tune"
	"github.com/gyrogym/gyrogym/tune/temporal"
)

type tuneCmd struct {
	agentFlags
	runFlags
	Space  string `placeholder:"FILE.toml" help:"${spaceHelp}"`
	Trials int    `placeholder:"N" default:"100" help:"The study's total of trials (default: ${default})."`
	Seeds  int    `placeholder:"N" default:"1" help:"Seeds that a trial averages (default: ${default})."`

	Objective string `placeholder:"final|best" default:"final" help:"Score the final policy (default) or best episode."`
	Sampler   string `placeholder:"tpe|random" default:"tpe" help:"How trials are proposed (default: ${default})."`
	Pruner    string `placeholder:"halving|median|none" default:"halving" help:"${prunerHelp}"`

	Finalists  int    `placeholder:"N" default:"3" help:"The best trials that are scored again (default: ${default})."`
	FreshSeeds int    `placeholder:"N" default:"5" help:"Fresh seeds to score them on (default: ${default})."`
	Seed       int    `placeholder:"N" default:"1" help:"The seed of the search and its trials (default: ${default})."`
	Parallel   int    `placeholder:"N" help:"${trialsHelp}"`
	Temporal   string `placeholder:"HOST:PORT" help:"Send trials to 'gyrogym worker' through this Temporal server."`
	Out        string `placeholder:"DIR" help:"The study's folder (default: runs/tune-ENV-AGENT)."`
	overwriteFlag
}

func (*tuneCmd) Help() string {
	return `A trial trains the agent with one choice of settings. The best few trials are trained again on fresh
seeds, and the best there wins. The same command resumes the study, and a larger --trials extends it. Examples:

	gyrogym tune --env GyroPlaneWave-v0 --agent ddqn --trials 100
	gyrogym tune --env CartPole-v1 --agent ppo --steps 5e4 --space space.toml --seeds 3
	gyrogym tune --agent ddqn --trials 1000 --temporal localhost:7233`
}

func (c *tuneCmd) Run(ctx context.Context, con *console) (err error) {
	plan, err := c.plan(c.Params, con.warn)
	if err != nil {
		return err
	}
	limits := tune.Limits{
		Trials: c.Trials, Parallel: cmp.Or(c.Parallel, parallel.Workers()),
		Finalists: c.Finalists, FreshSeeds: c.FreshSeeds,
	}
	var server *temporal.Server
	if c.Temporal != "" {
		if server, err = temporal.Connect(ctx, c.Temporal); err != nil {
			return err
		}
		defer server.Close()
		limits.Parallel = cmp.Or(c.Parallel, tune.MaxParallel)
	}
	c.Out = cmp.Or(c.Out, defaultFolder("tune", plan.Config.Env, filepath.Base(plan.Config.Agent)))
	if c.Overwrite || !tune.Exists(c.Out) { // a stored study goes on with what it began with
		if err := c.checkUsed(plan); err != nil {
			return err
		}
	}
	var study *tune.Study
	inputs := append(filesNamed(plan.Config), c.Params, c.Space, c.Apparatus)
	err = c.guard(inputs...).Into(c.Out, output.Study, func() (err error) {
		study, err = c.open(&plan, limits)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, study.Close()) }()

	con.warnOfSearch(plan.Config)
	if notice := study.Notice(); notice != "" {
		con.warn(notice)
	}
	execute := tune.Local
	if server != nil {
		search, err := server.NewSearch(study.ID(), con.warn)
		if err != nil {
			return err
		}
		defer search.Close()
		execute = search.Execute
	}
	bar := con.progress("tune " + plan.Config.Agent)
	stopped := study.Search(ctx, execute, bar.set)
	bar.close()
	if stopped != nil && server != nil {
		con.warnf("the workers go on with the trials that they have. To free them: %s",
			shell.Join([]string{"gyrogym", "worker", "--temporal", c.Temporal, "--cancel", c.Out}))
	}
	return errors.Join(stopped, c.show(ctx, con, study, plan))
}

// checkUsed refuses a setting, or a range of --space, that has an effect on no trial.
func (c *tuneCmd) checkUsed(plan tune.Plan) error {
	var searched []string
	for _, d := range plan.Space {
		searched = append(searched, d.Key)
	}
	if c.Space != "" {
		usage := plan.Config.Usage(searched, searched...)
		for _, key := range searched {
			if usage[key] != nil {
				return fmt.Errorf("%s: %w", c.Space, usage[key])
			}
		}
	}
	set, _ := c.values() // they have been read
	return plan.Config.Usage(set.Keys(), searched...).Err()
}

// open changes the plan if the folder's study was begun with what the agent's table was in an earlier release.
func (c *tuneCmd) open(plan *tune.Plan, limits tune.Limits) (*tune.Study, error) {
	study, err := tune.Open(c.Out, *plan, limits)
	if err == nil || c.Overwrite {
		return study, err
	}
	for _, table := range train.EarlierTables(plan.Config.Agent, c.Params) {
		earlier, unfit := c.plan(table, func(string) {})
		if unfit != nil {
			continue
		}
		if study, unfit := tune.Open(c.Out, earlier, limits); unfit == nil {
			*plan = earlier
			return study, nil
		}
	}
	return nil, err
}

func (c *tuneCmd) plan(params string, warn func(string)) (tune.Plan, error) {
	plan := tune.Plan{Seed: c.Seed, Seeds: c.Seeds, Objective: c.Objective, Sampler: c.Sampler, Pruner: c.Pruner}
	overrides, err := c.overrides(settings.Values{"run.agent": c.Agent})
	if err != nil {
		return plan, err
	}
	if overrides["run.seed"] != nil {
		return plan, input.Errorf("a search takes its seeds from --seed, not from --set run.seed")
	}
	described, err := c.beneath(overrides, params, warn)
	if err != nil {
		return plan, err
	}
	if plan.Config, err = train.Resolve(params, described); err != nil {
		return plan, err
	}
	if c.Space != "" {
		plan.Space, err = tune.ReadSpace(c.Space, plan.Config)
		for _, d := range plan.Space {
			if overrides[d.Key] != nil {
				return plan, input.Errorf("%s has a range in %s, and a value after --set", d.Key, c.Space)
			}
		}
		return plan, err
	}
	space, err := tune.DefaultSpace(plan.Config)
	plan.Space = space.Without(overrides)
	if err == nil && len(plan.Space) == 0 {
		warn(plan.Config.Agent + " has no setting to search, so there is one trial; --space gives ranges")
	}
	return plan, err
}

func (c *tuneCmd) show(ctx context.Context, con *console, study *tune.Study, plan tune.Plan) error {
	result, err := study.Result()
	if err != nil {
		return err
	}
	measure := "the final policy's "
	if plan.Objective == tune.ObjectiveBest {
		measure = "the best episode's "
	}
	var design report.Table
	var more []report.Block
	spec, _ := env.Describe(plan.Config.Env, plan.Config.EnvSettings) // the study has checked them
	switch lattice := shaken.Registered(plan.Config.Env); {
	case spec.Chance != nil:
		measure = "the final policy's mean score over the held-out draws"
	case !lattice && result.Design == "":
		measure += "return"
	case !lattice || result.Design == "" || ctx.Err() != nil:
		measure += "score"
	default:
		summary, err := summarizeDesign(ctx, result.Design)
		if err != nil {
			return err
		}
		measure += "converged " + page.Objective(summary.Result) + " ("
		if sensor := summary.Sensor(); sensor != nil {
			measure += sensor.Readout.String() + "; "
		}
		measure += summary.Control + ")"
		design = page.Summary(summary)
		design.Caption = "The winner's best protocol on the fresh seeds, " + tune.DesignFile + ".\n" + design.Caption
		more = append(more, design)
	}
	if err := study.Save(result, shell.Join(con.command), measure, more...); err != nil {
		return err
	}
	bestValue, freshValue, params := math.NaN(), math.NaN(), settings.Values{}
	if len(result.Finalists) > 0 {
		bestValue, freshValue = result.Finalists[0].Value(), result.Finalists[0].FreshValue()
		for _, d := range plan.Space {
			params[d.Key] = result.Best.Values()[d.Key]
		}
	}
	object := map[string]any{
		"trials": result.Complete + result.Pruned, "pruned": result.Pruned, "failed": result.Failed,
		"steps":            result.Steps,
		"saved_by_pruning": result.Saved, "best_value": number(bestValue), "fresh_value": number(freshValue),
		"best_params": params, "exhausted": result.Exhausted, "out": c.Out,
	}
	return con.result(object, func(w io.Writer) {
		printf(w, "%s on %s: %d trials, of which %d were pruned, saving %.0f%% of their budget; %d more failed\n",
			plan.Config.Agent, plan.Config.Env, result.Complete+result.Pruned, result.Pruned,
			100*result.Saved, result.Failed)
		if len(result.Finalists) == 0 {
			return
		}
		if result.Exhausted {
			fmt.Fprintln(w, "Every setting of the space has been tried.")
		}
		printf(w, "A score is %s.\n\n", measure)
		printCaptioned(w, result.FinalistTable())
		if more != nil {
			printCaptioned(w, design)
		}
		rows := [][]string{{"winner", "trial " + result.Finalists[0].Name()}}
		for _, key := range params.Keys() {
			rows = append(rows, []string{key, settings.Text(params[key])})
		}
		printTable(w, rows)
		fmt.Fprintf(w, "\nTo train it: %s\nReport: %s\n",
			shell.Join([]string{"gyrogym", "train", "--params", filepath.Join(c.Out, tune.BestFile)}),
			filepath.Join(c.Out, tune.ReportFile))
	})
}

func summarizeDesign(ctx context.Context, csv string) (*analysis.Summary, error) {
	file, err := protocol.Read(strings.NewReader(csv), tune.DesignFile)
	if err != nil {
		return nil, err
	}
	return analysis.Summarize(ctx, file)
}
