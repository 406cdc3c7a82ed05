package train

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// defaultTable is every agent's: without a file of that name, it is the agent's own defaults.
const defaultTable = "tuned"

// Tables lists the names of an agent's tables.
func Tables(agent *agents.Entry) []string {
	names := []string{defaultTable}
	if agent.Tables != nil {
		files, _ := fs.Glob(agent.Tables, "tables/*.toml") // the pattern is valid
		for _, file := range files {
			name, _, _ := strings.Cut(path.Base(file), ".")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isFile tells a file's name from a table's.
func isFile(params string) bool { return strings.ContainsAny(params, "./"+string(os.PathSeparator)) }

func readTable(name, agentName, envID string) (settings.Values, error) {
	environment, err := env.Lookup(envID)
	if err != nil {
		return nil, err
	}
	agent, err := agents.Lookup(agentName)
	if err != nil {
		return nil, err
	}
	name = cmp.Or(name, defaultTable)
	if names := Tables(agent); !slices.Contains(names, name) {
		return nil, input.Unknown("table of "+agentName, name, names)
	}
	if table, err := readTableFile(agent, name+"."+envID); table != nil || err != nil {
		return table, err
	}
	table, err := readTableFile(agent, name)
	if err != nil {
		return nil, err
	}
	if table == nil && name != defaultTable {
		return nil, input.Errorf("%s has no table %q for %s", agentName, name, envID)
	}
	// A table for every environment sets only what this one has.
	known, err := complete(environment.Resolve, nil)
	for key := range table.Section("env.") {
		if _, ok := known[key]; !ok {
			delete(table, "env."+key)
		}
	}
	return table, err
}

// readTableFile returns nil if the agent has no such file.
func readTableFile(agent *agents.Entry, name string) (settings.Values, error) {
	if agent.Tables == nil {
		return nil, nil
	}
	file, err := agent.Tables.Open("tables/" + name + ".toml")
	if os.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return settings.Read(file, fmt.Sprintf("the table %s of %s", name, agent.Name))
}

// EarlierTables lists what the table that params names was in earlier releases: NAME-1, and so on. A comparison or
// a study that was begun with one of those goes on with it.
func EarlierTables(agentName, params string) []string {
	agent, err := agents.Lookup(agentName)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(Tables(agent), func(table string) bool {
		release, ok := strings.CutPrefix(table, cmp.Or(params, defaultTable)+"-")
		return !ok || strings.Trim(release, "0123456789") != ""
	})
}
