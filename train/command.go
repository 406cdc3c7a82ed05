package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/settings"
)

// Command returns the command line that makes this run. It names no settings file and no folder, so equal runs
// have equal commands, however they were asked for.
func (c Config) Command() string {
	words := append([]string{"gyrogym", "train", "--env", c.Env, "--agent", c.Agent}, c.settingFlags()...)
	words = append(words, "--seed", fmt.Sprint(c.Seed))
	values := c.Values()
	for _, key := range budgetKeys {
		if limit, ok := values[key]; ok {
			words = append(words, "--"+strings.TrimPrefix(key, "run."), settings.Text(limit))
		}
	}
	return shell.Join(words)
}

// settingFlags names the table that is nearest to the settings, and sets the rest.
func (c Config) settingFlags() []string {
	var tables []string
	if agent, err := c.AgentEntry(); err == nil {
		tables = Tables(agent)
	}
	used := c.Values()
	for key := range c.idle() { // the command would refuse it
		delete(used, key)
	}
	shortest := setFlags(used)
	for _, table := range tables {
		base, err := c.ofTable(table)
		if err != nil {
			continue // the table is for other environments
		}
		flags := setFlags(used.Without(base.Values()))
		if table != defaultTable {
			flags = append([]string{"--params", table}, flags...)
		}
		if len(flags) < len(shortest) {
			shortest = flags
		}
	}
	return shortest
}

// ofTable returns the config that one of the agent's tables gives on the same environment.
func (c Config) ofTable(table string) (Config, error) {
	names := settings.Values{"run.env": c.Env, "run.agent": c.Agent}
	if c.script != nil {
		return ResolveScript(c.script, nil, names) // it has only its defaults
	}
	return Resolve(table, names)
}

// setFlags returns --set for each value that has no flag of its own.
func setFlags(values settings.Values) []string {
	flagged := append([]string{"run.env", "run.agent", "run.seed"}, budgetKeys...)
	var flags []string
	for _, key := range values.Keys() {
		if !slices.Contains(flagged, key) {
			flags = append(flags, "--set", key+"="+settings.Text(values[key]))
		}
	}
	return flags
}
