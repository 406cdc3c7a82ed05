package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

type trainCmd struct {
	agentFlags
	runFlags
	Seed   string `placeholder:"N" help:"The seed of every random stream (default: 1)."`
	Out    string `placeholder:"DIR" xor:"folder" help:"The run folder (default: a new one under runs/)."`
	Resume string `placeholder:"DIR" xor:"folder" help:"Go on with this run. A budget flag raises its budget."`

	CheckpointEvery time.Duration `placeholder:"30s" default:"30s" help:"The longest time between checkpoints."`
	overwriteFlag
}

func (*trainCmd) Help() string {
	return `The folder gets the best protocol, the policy and a report. Ctrl-C keeps the best so far, and a
checkpoint. Examples:

	gyrogym train
	gyrogym train --env GyroLab-v0 --agent grape --apparatus examples/apparatus.toml
	gyrogym train --env CartPole-v1 --agent ppo --steps 1e5 --out runs/pole
	gyrogym train --resume runs/pole --steps 2e5`
}

func (c *trainCmd) Run(ctx context.Context, con *console) (err error) {
	overrides, err := c.overrides(settings.Values{"run.agent": c.Agent, "run.seed": c.Seed})
	if err != nil {
		return err
	}
	if c.CheckpointEvery < 0 {
		return input.Errorf("--checkpoint-every: %v is negative", c.CheckpointEvery)
	}
	open := c.create
	if c.Resume != "" {
		open = c.resume
	}
	folder, err := open(con, overrides)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	folder.SaveEvery, folder.Warn = c.CheckpointEvery, con.warn

	scoring, stop := graceful(ctx)
	defer stop()
	run := folder.Run()
	con.warnOfSearch(run.Config())
	bar := con.progress(run.Config().Agent)
	result, stopped := folder.Train(ctx, bar.set)
	bar.close()
	if result == nil {
		return stopped
	}
	if errors.Is(stopped, agents.ErrDiverged) {
		stopped = fmt.Errorf("stopped at step %d, keeping the best so far: %w", result.Steps, stopped)
	}
	shown := showRun(scoring, con, folder, c.Out, result)
	if ctx.Err() != nil {
		con.warnf("to go on: %s", shell.Join([]string{"gyrogym", "train", "--resume", c.Out}))
	}
	return errors.Join(shown, stopped)
}

func (c *trainCmd) create(con *console, overrides settings.Values) (*train.Folder, error) {
	described, err := c.beneath(overrides, c.Params, con.warn)
	if err != nil {
		return nil, err
	}
	config, err := train.Resolve(c.Params, described)
	if err != nil {
		return nil, err
	}
	if err := config.Usage(overrides.Keys()).Err(); err != nil {
		return nil, err
	}
	if c.Out == "" {
		// A script may start many runs in one second.
		suffix := strings.ToLower(rand.Text()[:4])
		c.Out = defaultFolder(config.Env, filepath.Base(config.Agent), time.Now().Format("20060102-150405"), suffix)
	}
	var created *train.Folder
	err = c.guard(append(filesNamed(config), c.Params, c.Apparatus)...).Into(c.Out, output.Run, func() (err error) {
		created, err = train.Create(c.Out, config)
		return err
	})
	return created, err
}

func (c *trainCmd) resume(con *console, overrides settings.Values) (*train.Folder, error) {
	budget, err := settings.Apply(train.Budget{}, "run.", overrides.Section("run."))
	changesMore := slices.ContainsFunc(overrides.Keys(), func(key string) bool { return !train.IsBudgetKey(key) })
	if c.Params+c.Apparatus != "" || changesMore {
		return nil, input.Errorf("--resume takes the settings from the run's folder: only the budget can change")
	} else if err != nil {
		return nil, err
	}
	c.Out = c.Resume
	if err := c.guard().CheckUpdate(c.Out, output.Run); err != nil {
		return nil, err
	}
	return train.Open(c.Resume, budget, con.warn)
}

// warnOfSearch says what a run's search leaves out of its environment.
func (c *console) warnOfSearch(config train.Config) {
	if !shaken.Registered(config.Env) {
		return
	}
	spec, _ := env.Describe(config.Env, config.EnvSettings) // the run has checked them
	if model, ok := spec.Model.(shaken.Model); ok && model.Problem.MeanField != 0 {
		c.warn("the search leaves out env.mean_field, and its result is scored with it")
	}
}

// defaultFolder names a folder under runs/.
func defaultFolder(parts ...string) string {
	return filepath.Join("runs", folder.Name(strings.Join(parts, "-")))
}
