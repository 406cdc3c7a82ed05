package train

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
)

// readConfig returns the settings of the run in dir.
func readConfig(dir string) (Config, error) {
	if !Exists(dir) {
		return Config{}, input.Errorf("%s holds no run: it has no %s", dir, configFile)
	}
	return Resolve(filepath.Join(dir, configFile), nil)
}

// Continues reports why the run in dir cannot go on as config, which may differ from its own only by a larger budget.
func Continues(dir string, config Config) error {
	stored, err := readConfig(dir)
	if err != nil {
		return err
	}
	if !config.covers(stored.Budget) {
		return input.Errorf("the budget of the run in %s is %s: it can only be raised", dir, stored.Budget)
	}
	config.Budget = stored.Budget
	now, then := config.Values(), stored.Values()
	if changed := now.Without(then).Keys(); len(changed) > 0 {
		key := changed[0]
		return input.Errorf("the run in %s has %s = %v, not %v", dir, key, then[key], now[key])
	}
	if key := config.changedFile(stored); key != "" {
		return input.Errorf("%s has changed since the run in %s began with it as %s", now[key], dir, key)
	}
	return nil
}

// Rescheduled reports whether config continues the run in dir with a larger budget, which its schedules or its
// curriculum follow. Resuming would then not give the run that config describes.
func Rescheduled(dir string, config Config) bool {
	stored, err := readConfig(dir)
	if err != nil || stored.Budget == config.Budget || Continues(dir, config) != nil {
		return false
	}
	run, err := New(config)
	if err != nil {
		return false
	}
	defer run.Close()
	return run.stages != nil || run.player().scheduler != nil
}

// Open restores the run in dir from its latest sound checkpoint. Without one it starts again, which leads to the
// same files. Each step back is explained to warn.
// A budget that is not zero replaces the run's, and must be larger.
func Open(dir string, budget Budget, warn func(message string)) (*Folder, error) {
	config, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	extended := budget != Budget{} && budget != config.Budget
	if extended {
		config.Budget = budget
		if err := Continues(dir, config); err != nil {
			return nil, err
		}
	}
	f, err := claim(folder.Lock, dir, config)
	if err != nil {
		return nil, err
	}
	run := f.run
	f.Warn = warn
	metrics, _ := os.ReadFile(f.path(metricsFile)) // without it there is nothing to protect
	f.ahead = bytes.Count(metrics, []byte("\n")) - 1
	used, err := run.restore(dir, warn)
	f.sound = used == checkpointFile
	if err == nil && run.Steps() == 0 && f.ahead > 0 {
		warn(fmt.Sprintf("%s holds no state of the agent to go on from: the run starts again, and repeats itself", dir))
	}
	if err == nil {
		err = errors.Join(f.addBuild(), f.keepFiles())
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
	damaged := false
	for _, name := range []string{checkpointFile, previousFile} {
		path := filepath.Join(dir, name)
		switch err := r.readCheckpoint(path); {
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
