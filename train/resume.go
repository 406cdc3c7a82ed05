package train

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
)

// ReadConfig returns the settings of the run in dir.
func ReadConfig(dir string) (Config, error) {
	if !Exists(dir) {
		return Config{}, input.Errorf("%s holds no run: it has no %s", dir, configFile)
	}
	return Resolve(filepath.Join(dir, configFile), nil)
}

// Open restores the run in dir from its latest sound checkpoint. Without one it starts again, which leads to the
// same files. Each step back is explained to warn. A budget that is not zero replaces the run's, and must be larger.
func Open(dir string, budget Budget, warn func(message string)) (*Folder, error) {
	config, err := ReadConfig(dir)
	if err != nil {
		return nil, err
	}
	extended := budget != Budget{} && budget != config.Budget
	if extended {
		if !budget.covers(config.Budget) {
			return nil, input.Errorf("the budget of the run in %s is %s: it can only be raised", dir, config.Budget)
		}
		config.Budget = budget
	}
	run, err := New(config)
	if err != nil {
		return nil, err
	}
	unlock, err := folder.Lock(dir)
	if err != nil {
		return nil, errors.Join(err, run.Close())
	}
	f := &Folder{SaveEvery: defaultSaveEvery, run: run, dir: dir, unlock: unlock}
	metrics, _ := os.ReadFile(f.path(metricsFile)) // without it there is nothing to protect
	f.ahead = bytes.Count(metrics, []byte("\n")) - 1
	used, err := run.restore(dir, warn)
	f.sound = used == checkpointFile
	if err == nil && used == "" && f.ahead > 0 {
		warn(fmt.Sprintf("%s has no checkpoint to go on from: the run starts again, and repeats itself", dir))
	}
	if err == nil && extended {
		err = f.write(configFile, config.Write)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// restore returns the name of the checkpoint that it has used, if any.
func (r *Run) restore(dir string, warn func(string)) (string, error) {
	agent, ok := r.agent.(agents.Resumer)
	if !ok {
		return "", nil
	}
	damaged := false
	for _, name := range []string{checkpointFile, previousFile} {
		path := filepath.Join(dir, name)
		switch err := r.readCheckpoint(path, agent); {
		case err == nil:
			if damaged {
				warn("going on from " + path)
			}
			return name, nil
		case errors.Is(err, errDamaged):
			damaged = true
			warn(fmt.Sprintf("%s is damaged: %v", path, err))
		case !errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	return "", nil
}
