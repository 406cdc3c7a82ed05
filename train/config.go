package train

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// configFormat is the version of a settings file that this release writes.
const configFormat = 1

// A Config is everything that decides a run. Its own fields are the run.* settings.
type Config struct {
	Env   string `help:"the environment's ID"`
	Agent string `help:"the agent's name, or its Python file"`
	Seed  int    `range:"[0,1e15]" help:"the source of every random stream"`
	Budget
	EvalEpisodes  int `range:"[1,100000]" help:"episodes over which the final policy is evaluated"`
	CurvePoints   int `range:"[0,10000]" help:"points of the evaluation curve, at most"`
	CurveEpisodes int `range:"[1,100000]" help:"episodes for each of them"`
	Curriculum

	EnvSettings   settings.Values `toml:"-"` // every env.* setting, without the prefix
	AgentSettings settings.Values `toml:"-"`

	copies settings.Values // paths in a run folder, to be read in the place of the files that settings name
	script *agents.Entry   // if the agent is a file: as that was when it was read

	written writtenFile
}

var defaultConfig = Config{
	Env: "Gyro-v0", Agent: "ddqn", Seed: 1, EvalEpisodes: 20, CurvePoints: 20, CurveEpisodes: 8,
	Curriculum: Curriculum{Share: 0.5},
}

// Resolve settles a run's settings: the defaults, then the agent's table or the TOML file that params names
// (by default the table "tuned"), then overrides. Keys are in full: "run.env", "run.agent", "run.seed",
// "run.steps", "env.depth", "agent.gamma". A budget among the overrides replaces the whole of the table's.
func Resolve(params string, overrides settings.Values) (Config, error) {
	return ResolveEdited(params, overrides, func(_ string, table settings.Values) (settings.Values, error) {
		return table, nil
	})
}

// An Edit returns what is to count of a table or a file, for a run on this environment. It may change the table.
type Edit func(envID string, table settings.Values) (settings.Values, error)

// ResolveEdited is [Resolve] with the table or the file edited first.
func ResolveEdited(params string, overrides settings.Values, edit Edit) (Config, error) {
	if !isFile(params) {
		table, err := readTable(params, name(overrides, "run.agent"), name(overrides, "run.env"))
		if err != nil {
			return Config{}, err
		}
		if table, err = edit(name(overrides, "run.env"), table); err != nil {
			return Config{}, err
		}
		return ResolveValues(table, overrides)
	}
	file, err := settings.ReadFile(params)
	if err != nil {
		return Config{}, err
	}
	if file, err = edit(name(file.With("", overrides), "run.env"), file); err != nil {
		return Config{}, err
	}
	script, err := keptScript(params, file, overrides)
	if err != nil {
		return Config{}, err
	}
	config, err := ResolveScript(script, file, overrides)
	if err != nil {
		// The file is at fault if the error stays when all but its settings are taken away.
		names := settings.Values{}
		for _, key := range []string{"run.env", "run.agent"} {
			names[key] = name(file.With("", overrides), key)
		}
		if _, own := ResolveScript(script, file, names); own != nil && own.Error() == err.Error() {
			return Config{}, fmt.Errorf("%s: %w", params, own)
		}
		return Config{}, err
	}
	config.written = newWrittenFile(params, file, overrides)
	if filepath.Base(params) == configFile {
		config = config.withCopies(filepath.Dir(params), file)
	}
	return config, nil
}

// EnvFor returns the ID of the environment that [Resolve] would settle on.
func EnvFor(params string, overrides settings.Values) (string, error) {
	if !isFile(params) {
		return name(overrides, "run.env"), nil
	}
	file, err := settings.ReadFile(params)
	return name(file.With("", overrides), "run.env"), err
}

// name returns "run.env" or "run.agent".
func name(values settings.Values, key string) string {
	if value, ok := values[key]; ok {
		return fmt.Sprint(value)
	}
	return defaultConfig.Values()[key].(string)
}

// ResolveValues is [Resolve] with base in the place of a table or a file.
func ResolveValues(base, overrides settings.Values) (Config, error) {
	return ResolveScript(nil, base, overrides)
}

// ResolveScript is [ResolveValues], with script, unless it is nil, in the place of the file that run.agent names.
func ResolveScript(script *agents.Entry, base, overrides settings.Values) (Config, error) {
	values := base.With("", nil)
	if slices.ContainsFunc(budgetKeys, func(key string) bool { return overrides[key] != nil }) {
		maps.DeleteFunc(values, func(key string, _ any) bool { return IsBudgetKey(key) })
	}
	maps.Copy(values, overrides)
	if format, ok := values["format"]; ok && fmt.Sprint(format) != fmt.Sprint(configFormat) {
		return Config{}, input.Errorf("format %v is not one that this release reads: a later one may", format)
	}
	delete(values, "format")

	c, err := settings.Apply(defaultConfig, "run.", values.Section("run."))
	if err != nil {
		return Config{}, err
	}
	c.Budget = cmp.Or(c.Budget, defaultBudget)
	environment, err := env.Lookup(c.Env)
	if err != nil {
		return Config{}, err
	}
	c.script = script
	agent, err := c.AgentEntry()
	if err != nil {
		return Config{}, err
	}
	if agent.Source != nil {
		c.script = agent
	}
	if c.EnvSettings, err = complete(environment.Resolve, values.Section("env.")); err != nil {
		return Config{}, err
	}
	if err := dropReplaced(values, agent, overrides); err != nil {
		return Config{}, err
	}
	if c.AgentSettings, err = complete(agent.Resolve, values.Section("agent.")); err != nil {
		return Config{}, err
	}
	valid := slices.Concat(c.Values().Keys(), budgetKeys, curriculumKeys)
	for _, key := range values.Keys() {
		if !slices.Contains(valid, strings.ToLower(key)) {
			return Config{}, input.Unknown("setting", key, valid)
		}
	}
	c.Courses = strings.Join(strings.Fields(c.Courses), " ")
	if c.Courses == "" {
		c.Curriculum = defaultConfig.Curriculum
	}
	if _, err := c.stages(); err != nil {
		return Config{}, fmt.Errorf("run.curriculum: %w", err)
	}
	return c, nil
}

// dropReplaced deletes each of the agent's settings that an override gives in another way.
func dropReplaced(values settings.Values, agent *agents.Entry, overrides settings.Values) error {
	defaults, err := agent.Resolve(nil)
	if err != nil {
		return err
	}
	for _, f := range settings.Fields(defaults) {
		if overrides["agent."+f.Key] != nil && overrides["agent."+f.Or] == nil {
			delete(values, "agent."+f.Or)
		}
	}
	return nil
}

// complete returns every setting of an environment or an agent, with values in place of the defaults.
func complete(resolve func(settings.Values) (any, error), values settings.Values) (settings.Values, error) {
	resolved, err := resolve(values)
	if err != nil {
		return nil, err
	}
	return settings.Of(resolved), nil
}

// Values returns every setting under its full key.
func (c Config) Values() settings.Values {
	values := settings.Values{}.With("run.", settings.Of(c)).With("env.", c.EnvSettings).With("agent.", c.AgentSettings)
	maps.DeleteFunc(values, func(key string, value any) bool {
		return IsBudgetKey(key) && settings.Text(value) == "0" ||
			c.Courses == "" && slices.Contains(curriculumKeys, key)
	})
	return values
}

// AgentEntry returns the agent. One that is a file stays as it was when the config was resolved.
func (c Config) AgentEntry() (*agents.Entry, error) {
	if c.script != nil {
		return c.script, nil
	}
	return agents.Lookup(c.Agent)
}

// PlugIn reports whether the agent, its network or the environment is a user's own, whose code may change.
func (c Config) PlugIn() bool {
	agent, agentErr := c.AgentEntry()
	environment, envErr := env.Lookup(c.Env)
	network, _ := c.AgentSettings["network"].(string)
	return agentErr != nil || envErr != nil || !agent.BuiltIn || !environment.BuiltIn || network != ""
}

// Write writes every setting as a TOML file, from which [Resolve] gives the same run.
func (c Config) Write(w io.Writer) error {
	return c.Values().With("", settings.Values{"format": configFormat}).Write(w)
}
