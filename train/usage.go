package train

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// A Usage has an entry for each setting that a user has given: nil if it may have an effect, or else why it has none.
type Usage map[string]error

// Err refuses the first setting that has no effect.
func (u Usage) Err() error {
	for _, name := range slices.Sorted(maps.Keys(u)) {
		if u[name] != nil {
			return u[name]
		}
	}
	return nil
}

// A writtenFile is a settings file that a user has written. One that gyrogym writes has every setting, used or not.
type writtenFile struct {
	path       string
	keys       []string
	overridden []string // by the command, which may so switch off a part of the file
}

func newWrittenFile(path string, file, overrides settings.Values) writtenFile {
	if file["format"] != nil {
		return writtenFile{}
	}
	overridden := slices.DeleteFunc(overrides.Keys(), func(key string) bool { return key == "run.env" })
	return writtenFile{path, file.Keys(), overridden}
}

// Usage tells which of the given keys, and of those in the user's own file, have an effect on the run. Those that are
// searched may take any value.
func (c Config) Usage(given []string, searched ...string) Usage {
	usage, idle := Usage{}, c.idle(searched...)
	for _, key := range given {
		if name, ofAgent := strings.CutPrefix(key, "agent."); !ofAgent || c.AgentSettings[name] != nil {
			usage[key] = idle[key]
		}
	}
	idle = c.idle(slices.Concat(searched, c.written.overridden)...)
	for _, key := range c.written.keys {
		name := c.written.path + ": " + key
		usage[name] = nil
		if idle[key] != nil {
			usage[name] = fmt.Errorf("%s: %w", c.written.path, idle[key])
		}
	}
	return usage
}

// Needs are those of the run.* settings.
func (Config) Needs() settings.Needs {
	return settings.Needs{
		"curve_episodes": "curve_points", "curriculum_share": "curriculum", "curriculum_stages": "curriculum",
	}
}

// idle returns the settings that have no effect, whatever the values of the varied ones and in every stage.
func (c Config) idle(varied ...string) map[string]error {
	inForce := c.Values()
	courses, _ := c.courses() // resolving has checked them
	for _, course := range courses {
		delete(inForce, "env."+course.key)
	}
	for _, key := range varied {
		delete(inForce, key)
	}
	idle := c.Needs().Idle("run.", inForce)
	if environment, err := env.Lookup(c.Env); err == nil {
		maps.Copy(idle, needsOf(environment.Resolve).Idle("env.", inForce))
	}
	if agent, err := c.AgentEntry(); err == nil {
		maps.Copy(idle, needsOf(agent.Resolve).Idle("agent.", inForce))
	}
	return idle
}

func needsOf(resolve func(settings.Values) (any, error)) settings.Needs {
	defaults, _ := resolve(nil) // no value can be at fault
	return settings.NeedsOf(defaults)
}
