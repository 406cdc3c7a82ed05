package train

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// files returns the paths that the settings of a resolved config name, by full key.
func (c Config) files() map[string]string {
	paths := map[string]string{}
	add := func(prefix string, resolve func(settings.Values) (any, error), values settings.Values) {
		resolved, err := resolve(values)
		if err != nil {
			return
		}
		for _, field := range settings.Fields(resolved) {
			if path := settings.Text(field.Value); field.File && path != "" && !slices.Contains(field.Choices, path) {
				paths[prefix+field.Key] = path
			}
		}
	}
	if environment, err := env.Lookup(c.Env); err == nil {
		add("env.", environment.Resolve, c.EnvSettings)
	}
	if agent, err := c.AgentEntry(); err == nil {
		add("agent.", agent.Resolve, c.AgentSettings)
	}
	return paths
}

// copyIn is where a run folder keeps the file that a setting names.
func copyIn(dir, key, path string) string {
	return filepath.Join(dir, folder.Name(key+".gyrogym-copy"+filepath.Ext(path)))
}

// withCopies makes the config read the copies in a run's folder, where it names the same files as that run.
func (c Config) withCopies(dir string, run settings.Values) Config {
	for key, path := range c.files() {
		kept := copyIn(dir, key, path)
		if _, err := os.Stat(kept); err == nil && run[key] == path {
			c.copies = c.copies.With("", settings.Values{key: kept})
		}
	}
	return c
}

// keptScript returns the copy of the agent's file, if params is a run's settings file and that run has one.
func keptScript(params string, run, overrides settings.Values) (*agents.Entry, error) {
	path := name(run, "run.agent")
	if filepath.Base(params) != configFile || !agents.IsFile(path) || overrides["run.agent"] != nil {
		return nil, nil
	}
	kept := copyIn(filepath.Dir(params), "run.agent", path)
	if _, err := os.Stat(kept); err != nil {
		return nil, nil
	}
	return agents.LookupCopy(path, kept)
}

// section returns the settings with which the environment ("env.") or the agent ("agent.") is built.
func (c Config) section(prefix string) settings.Values {
	return c.Values().With("", c.copies).Section(prefix)
}

// readFile returns the content of the file that a setting names.
func (c Config) readFile(key string) ([]byte, error) {
	return os.ReadFile(settings.Text(c.section("")[key]))
}

// keepFiles gives the folder a copy of each file that the run reads, so that it needs nothing outside it.
func (f *Folder) keepFiles() error {
	config := f.run.config
	if config.script != nil {
		if err := atomicfile.WriteBytes(copyIn(f.dir, "run.agent", config.Agent), config.script.Source); err != nil {
			return err
		}
	}
	for key, path := range config.files() {
		kept := copyIn(f.dir, key, path)
		if config.copies[key] == kept {
			continue
		}
		data, err := config.readFile(key)
		if err != nil {
			return input.Errorf("%s: %w", key, err)
		}
		if err := atomicfile.WriteBytes(kept, data); err != nil {
			return err
		}
	}
	return nil
}

// changedFile returns the key of a file that is no longer what a stored run's copy is, or "".
func (c Config) changedFile(stored Config) string {
	for _, key := range stored.copies.Keys() {
		then, _ := stored.readFile(key) // a file that cannot be read has changed
		if now, _ := c.readFile(key); !bytes.Equal(now, then) {
			return key
		}
	}
	return ""
}
