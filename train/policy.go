package train

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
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
		err := f.update(normalizerFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(normalizers{1, statistics}) })
		if err != nil {
			return err
		}
	}
	return f.update(policyFile, agent.SavePolicy)
}

// ErrNoPolicy is the error of [JudgeSaved] for a run that has saved none.
var ErrNoPolicy = errors.New("the run has saved no policy")

// JudgeSaved judges the policy that the run in dir has saved, as [Run.Judge] did, and changes nothing there.
// Of the result, MeanReturn and Final count. It reads the weights if the agent is an [agents.PolicySaver], and
// otherwise the checkpoint.
func JudgeSaved(dir string, warn func(message string)) (_ Result, err error) {
	config, err := ReadConfig(dir)
	if err != nil {
		return Result{}, err
	}
	run, err := New(config)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	if agent, ok := run.agent.(agents.PolicySaver); ok {
		err = run.loadPolicy(dir, agent)
	} else if _, err = run.restore(dir, warn); err == nil && run.Steps() == 0 {
		err = input.Errorf("%s: %w", dir, ErrNoPolicy)
	}
	if err != nil {
		return Result{}, err
	}
	return run.Judge()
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
		return env.Freeze(r.model, saved.Statistics)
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
