package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

type listCmd struct {
	Name   string `arg:"" optional:"" help:"An environment, an agent or a FILE.py, to show its settings."`
	Env    string `placeholder:"ID" help:"Show an agent's settings as they are on this environment (default: Gyro-v0)."`
	Params string `placeholder:"TABLE|FILE.toml" help:"Show them as in this table or file (default: tuned)."`
	apparatusFlags
}

func (*listCmd) Help() string {
	return `Change a setting with --set KEY=VALUE. A bare number is in recoil units. Examples:

	gyrogym list
	gyrogym list GyroLab-v0 --apparatus examples/apparatus.toml
	gyrogym list ddqn --params paper`
}

func (c *listCmd) Run(_ context.Context, con *console) error {
	switch {
	case c.Env+c.Params != "" && (c.Name == "" || slices.Contains(env.IDs(), c.Name)):
		return input.Errorf("--env and --params choose an agent's settings: name the agent")
	case c.Name == "" && c.apparatusFlags != apparatusFlags{}:
		return input.Errorf("an apparatus changes settings: name the environment or agent whose settings to show")
	case c.Name == "":
		return listAll(con)
	case slices.Contains(env.IDs(), c.Name):
		return c.listEnv(con)
	case slices.Contains(agents.Names(), c.Name), agents.IsFile(c.Name):
		return c.listAgent(con)
	}
	return input.Unknown("environment or agent", c.Name, append(env.IDs(), agents.Names()...))
}

type listedEnv struct {
	ID          string `json:"id"`
	Observation string `json:"observation"`
	Action      string `json:"action"`
	MaxSteps    int    `json:"max_steps"`
	Summary     string `json:"summary"`
}

type listedAgent struct {
	Name    string   `json:"name"`
	Tables  []string `json:"tables"`
	Summary string   `json:"summary"`
}

func listAll(con *console) error {
	var all struct {
		Environments []listedEnv   `json:"environments"`
		Agents       []listedAgent `json:"agents"`
	}
	envRows := [][]string{{"environment", "observation", "action", "steps", ""}}
	for _, id := range env.IDs() {
		entry, _ := env.Lookup(id)
		spec, err := env.Describe(id, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		row := listedEnv{id, fmt.Sprint(spec.Observation), fmt.Sprint(spec.Action), spec.MaxSteps, entry.Summary}
		all.Environments = append(all.Environments, row)
		envRows = append(envRows, []string{id, row.Observation, row.Action, fmt.Sprint(row.MaxSteps), row.Summary})
	}
	agentRows := [][]string{{"agent", "tables", ""}}
	for _, name := range agents.Names() {
		entry, _ := agents.Lookup(name)
		row := listedAgent{name, train.Tables(entry), entry.Summary}
		all.Agents = append(all.Agents, row)
		agentRows = append(agentRows, []string{name, strings.Join(row.Tables, ", "), row.Summary})
	}
	return con.result(all, func(w io.Writer) {
		printTable(w, envRows)
		fmt.Fprintln(w)
		printTable(w, agentRows)
		printf(w, "\nA table is a named set of an agent's settings, for --params. "+
			"'gyrogym list NAME' shows the settings of an environment or an agent.\n")
	})
}

// overrides returns the flags as settings, with the apparatus beneath them.
func (c *listCmd) overrides(con *console, own settings.Values) (settings.Values, error) {
	return c.beneath(given(own.With("", c.laboratory())), c.Params, con.warn)
}

func (c *listCmd) listEnv(con *console) error {
	overrides, err := c.overrides(con, settings.Values{"run.env": c.Name})
	if err != nil {
		return err
	}
	entry, _ := env.Lookup(c.Name)
	resolved, err := entry.Resolve(overrides.Section("env."))
	if err != nil {
		return err
	}
	return printSettings(con, c.Name+": "+entry.Summary, describe("env.", resolved))
}

// listAgent shows the agent's settings, and what its table changes besides.
func (c *listCmd) listAgent(con *console) error {
	overrides, err := c.overrides(con, settings.Values{"run.agent": c.Name, "run.env": c.Env})
	if err != nil {
		return err
	}
	config, err := train.Resolve(c.Params, overrides)
	if err != nil {
		return err
	}
	agent, _ := config.AgentEntry()
	environment, _ := env.Lookup(config.Env)
	agentSettings, _ := agent.Resolve(config.AgentSettings) // Resolve has checked them
	envSettings, _ := environment.Resolve(config.EnvSettings)
	envDefaults, _ := environment.Resolve(nil)
	list := describe("agent.", agentSettings)
	changed := config.EnvSettings.Without(settings.Of(envDefaults))
	for _, s := range describe("env.", envSettings) {
		if _, ok := changed[strings.TrimPrefix(s.Key, "env.")]; ok {
			list = append(list, s)
		}
	}
	title := fmt.Sprintf("%s: %s\nOn %s its default budget is %s.", c.Name, agent.Summary, config.Env, config.Budget)
	return printSettings(con, title, list)
}

type listedSetting struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Valid  string `json:"valid,omitempty"`
	Search string `json:"search,omitempty"`
	Help   string `json:"help"`
}

func describe(prefix string, settingsStruct any) []listedSetting {
	list := []listedSetting{}
	for _, f := range settings.Fields(settingsStruct) {
		if f.File {
			f.Choices = append(f.Choices, "FILE")
		}
		allowed := f.Range + strings.Join(f.Choices, "|")
		list = append(list, listedSetting{prefix + f.Key, f.Value, allowed, f.Search, f.Help})
	}
	return list
}

func printSettings(con *console, title string, list []listedSetting) error {
	return con.result(map[string]any{"settings": list}, func(w io.Writer) {
		rows := [][]string{{"setting", "value", "valid", ""}}
		for _, s := range list {
			rows = append(rows, []string{s.Key, settings.Text(s.Value), s.Valid, s.Help})
		}
		printf(w, "%s\n\n", title)
		printTable(w, rows)
	})
}
