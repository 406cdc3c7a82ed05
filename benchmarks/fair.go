package benchmarks

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// common is what every agent sees, where the environment has these choices.
var common = map[string]string{"observation": "full", "reward": "shaped"}

// interfaceKeys are the env.* settings of how an agent meets its task. The standings show them.
var interfaceKeys = []string{"control", "steps", "split", "echo", "observation", "reward"}

// envFields lists an environment's settings, with their defaults.
func envFields(id string) []settings.Field {
	environment, err := env.Lookup(id)
	if err != nil {
		return nil // resolving a run refuses it
	}
	defaults, err := environment.Resolve(nil)
	if err != nil {
		return nil // likewise
	}
	return settings.Fields(defaults)
}

// definesTask reports whether a setting changes what there is to achieve.
func definesTask(f settings.Field) bool { return !f.Grid && !slices.Contains(interfaceKeys, f.Key) }

// taskSettings returns the env.* settings that define a run's task.
func taskSettings(config train.Config) settings.Values {
	values := settings.Values{}
	for _, f := range envFields(config.Env) {
		if definesTask(f) {
			values[f.Key] = config.EnvSettings[f.Key]
		}
	}
	return values
}

// An entry is what a label and a command say of a contestant.
type entry struct {
	params    string
	overrides settings.Values
	fixed     bool // no table may change the task

	bare    bool            // the table gives only the agent's settings and its control
	beneath settings.Values // what counts unless the table or the overrides say otherwise
}

// resolve gives the agent the task that a newcomer without any table gets. Only a table that the user names may
// depart from it, or that of an agent which uses the model, and so is ranked apart.
func (e entry) resolve() (Contestant, error) {
	c, err := e.try()
	if errors.Is(err, agents.ErrUnsupported) && c.Control == protocol.Discrete && c.hasRates() {
		e.beneath = settings.Values{"env.control": protocol.Continuous}
		if other, otherErr := e.try(); otherErr == nil {
			c, err = other, nil
		}
	}
	if err != nil || c.UsesModel {
		return c, err
	}
	e.bare = e.params == ""
	c, err = e.try()
	if err != nil || c.Control != protocol.Continuous || !c.hasRates() || c.setting("split") != "0" {
		return c, err
	}
	// It acts as often as with three actions: four times as many decisions would be another problem to learn.
	usual := settings.Values{"control": protocol.Discrete, "steps": 0, "echo": noEcho}
	spec, err := env.Describe(c.Config.Env, c.Config.EnvSettings.With("", usual))
	if err != nil {
		return c, err
	}
	e.beneath = e.beneath.With("env.", settings.Values{"steps": spec.MaxSteps})
	return e.try()
}

const noEcho = "none"

// echo is env.echo, or "" if there is none.
func (c Contestant) echo() string { return strings.TrimPrefix(c.setting("echo"), noEcho) }

// hasRates reports whether the environment is a shaken lattice, however it is wrapped.
func (c Contestant) hasRates() bool { return c.setting("rate") != "" && c.setting("echo") != "" }

// try resolves the entry as it stands.
func (e entry) try() (Contestant, error) {
	config, err := train.ResolveEdited(e.params, e.overrides, e.edit)
	if err != nil {
		return Contestant{}, err
	}
	return describe(config)
}

func (e entry) edit(envID string, table settings.Values) (settings.Values, error) {
	if e.fixed {
		if err := dropTask(envID, table, e.params != ""); err != nil {
			return nil, err
		}
	}
	if e.bare {
		maps.DeleteFunc(table, func(key string, _ any) bool {
			return strings.HasPrefix(key, "env.") && key != "env.control" || strings.HasPrefix(key, "run.curriculum")
		})
	}
	values := e.beneath.With("", nil)
	for _, f := range envFields(envID) {
		if choice := common[f.Key]; slices.Contains(f.Choices, choice) {
			values["env."+f.Key] = choice
		}
	}
	if e.params == "" { // a default table has no say in these
		maps.DeleteFunc(table, func(key string, _ any) bool { return key != "env.control" && values[key] != nil })
	}
	return values.With("", table), nil
}
