package train

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// normalizers is the file of the statistics of an environment's normalising wrappers.
type normalizers struct {
	Format     int            `json:"format"`
	Statistics []*env.Moments `json:"statistics"`
}

func (f *Folder) savePolicy() error {
	agent, ok := f.run.agent.(agents.PolicySaver)
	if !ok {
		return nil
	}
	if statistics := f.run.envs.Statistics(); len(statistics) > 0 {
		err := f.update(normalizerFile, func(w io.Writer) error {
			return json.NewEncoder(w).Encode(normalizers{1, statistics})
		})
		if err != nil {
			return err
		}
	}
	return f.update(policyFile, agent.SavePolicy)
}

// ErrNoPolicy is the error of [EvaluateSaved] for a run that has saved none.
var ErrNoPolicy = errors.New("the run has saved no policy")

// EvaluateSaved evaluates the policy that the run in dir has saved, as [Run.Evaluate] did, and changes nothing there.
// The environment has these changes to its settings. Of the result, MeanReturn and Final count. It reads the weights
// if the agent is an [agents.PolicySaver], and otherwise the checkpoint.
func EvaluateSaved(ctx context.Context, dir string, changes settings.Values, warn func(string)) (_ Result, err error) {
	run, err := reopen(dir, changes)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	if err := run.restorePolicy(dir, warn); err != nil {
		return Result{}, err
	}
	run.SkipShortlist = true
	return run.Evaluate(ctx)
}

// PlaySaved is [EvaluateSaved] for the one episode that has this seed.
func PlaySaved(ctx context.Context, dir string, changes settings.Values, seed uint64) (_ *Outcome, err error) {
	run, err := reopen(dir, changes)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	if err := run.restorePolicy(dir, func(string) {}); err != nil {
		return nil, err
	}
	t, err := run.playPolicy(ctx, []uint64{seed}, false)
	if err != nil {
		return nil, err
	}
	return t.outcomes[0], nil
}

func (r *Run) restorePolicy(dir string, warn func(string)) error {
	if agent, ok := r.agent.(agents.PolicySaver); ok {
		return r.loadPolicy(dir, agent)
	}
	if _, err := r.restore(dir, warn); err != nil {
		return err
	}
	if r.Steps() == 0 || r.plans && r.chance == nil { // a planner plays only its best design
		return input.Errorf("%s: %w", dir, ErrNoPolicy)
	}
	return nil
}

// SpecOf returns the spec of the environment of the run in dir.
func SpecOf(dir string) (env.Spec, error) {
	config, err := readConfig(dir)
	if err != nil {
		return env.Spec{}, err
	}
	return env.Describe(config.Env, config.section("env."))
}

// BestSaved plays the best episode of the run in dir again, in an environment with these changes to its settings.
// It returns nil if the environment is no [env.Designer], or no episode has ended.
func BestSaved(dir string, changes settings.Values, warn func(string)) (_ *Outcome, err error) {
	run, err := reopen(dir, changes)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	if !run.designs() {
		return nil, nil
	}
	_, err = run.restore(dir, warn)
	return run.best, err
}

// reopen builds the run in dir, to be evaluated in a changed environment.
func reopen(dir string, changes settings.Values) (*Run, error) {
	config, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	run, err := New(config)
	if err != nil {
		return nil, err
	}
	if run.spare, err = env.Make(config.Env, config.section("env.").With("", changes)); err != nil {
		run.spare = nil
		return nil, errors.Join(err, run.Close())
	}
	was, is := run.model.Spec(), run.spare.Spec()
	if !sameSpaces(was, is) {
		err := input.Errorf("the run in %s observes %v and acts in %v, which these settings change", dir,
			was.Observation, was.Action)
		return nil, errors.Join(err, run.Close())
	}
	run.chance = is.Chance
	return run, nil
}

// EnvOf returns the ID of the environment of the run in dir, which need not be registered.
func EnvOf(dir string) (string, error) {
	values, err := settings.ReadFile(filepath.Join(dir, configFile))
	return name(values, "run.env"), err
}

func (r *Run) loadPolicy(dir string, agent agents.PolicySaver) error {
	if err := load(filepath.Join(dir, policyFile), agent.LoadPolicy); err != nil || len(r.envs.Statistics()) == 0 {
		return err
	}
	return load(filepath.Join(dir, normalizerFile), func(file io.Reader) error {
		var saved normalizers
		if err := json.NewDecoder(file).Decode(&saved); err != nil {
			return err
		}
		return env.Freeze(r.envs.Env(0), saved.Statistics)
	})
}

func load(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return input.Errorf("%w: %w", ErrNoPolicy, err)
	}
	defer file.Close()
	if err := read(file); err != nil {
		return input.Errorf("%s: %w", path, err)
	}
	return nil
}
