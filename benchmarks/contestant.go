package benchmarks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

const maxContestants = 100

// A Contestant is an agent with its settings. The seed of its config is the first that it is trained on.
type Contestant struct {
	Label  string
	Config train.Config

	earlier []train.Config // under what its table was in earlier releases
}

// Contestants resolves labels of the forms AGENT, AGENT:TABLE and AGENT:FILE.toml. The overrides apply to all, but
// an agent.* key only to the agents that have it. All get one budget: that in overrides, or else 100,000 steps.
func Contestants(labels []string, overrides settings.Values) ([]Contestant, error) {
	if len(labels) == 0 || len(labels) > maxContestants {
		return nil, input.Errorf("a comparison takes from 1 to %d agents", maxContestants)
	}
	if _, ok := overrides["run.agent"]; ok {
		return nil, input.Errorf("run.agent cannot be set in a comparison: --agents names the agents")
	}
	overrides = settings.Values{"run.seed": 1}.With("", overrides)
	if !slices.ContainsFunc(overrides.Keys(), train.IsBudgetKey) {
		overrides["run.steps"] = 100_000
	}
	var contestants []Contestant
	var agentKeys []string
	for _, label := range labels {
		c, err := contestant(strings.TrimSpace(label), overrides)
		if err != nil {
			return nil, err
		}
		for _, other := range contestants {
			if strings.EqualFold(folder.Name(other.Label), folder.Name(c.Label)) {
				return nil, input.Errorf("%s and %s cannot be told apart", other.Label, c.Label)
			} else if other.Config.Env != c.Config.Env {
				return nil, input.Errorf("%s is for %s, and %s for %s: name one environment",
					other.Label, other.Config.Env, c.Label, c.Config.Env)
			}
		}
		contestants = append(contestants, c)
		agentKeys = append(agentKeys, settings.Values{}.With("agent.", c.Config.AgentSettings).Keys()...)
	}
	for _, key := range overrides.Keys() {
		if strings.HasPrefix(key, "agent.") && !slices.Contains(agentKeys, key) {
			return nil, input.Unknown("setting", key, agentKeys)
		}
	}
	return contestants, nil
}

func contestant(label string, overrides settings.Values) (Contestant, error) {
	name, params, _ := strings.Cut(label, ":")
	agent, err := agents.Lookup(name)
	if err != nil {
		return Contestant{}, err
	}
	defaults, err := agent.Resolve(nil)
	if err != nil {
		return Contestant{}, err
	}
	own, known := overrides.With("", settings.Values{"run.agent": name}), settings.Of(defaults)
	for key := range overrides.Section("agent.") {
		if _, ok := known[key]; !ok {
			delete(own, "agent."+key)
		}
	}
	config, err := train.Resolve(params, own)
	if err != nil {
		return Contestant{}, fmt.Errorf("%s: %w", label, err)
	}
	c := Contestant{Label: label, Config: config}
	for _, table := range train.EarlierTables(name, params) {
		if earlier, err := train.Resolve(table, own); err == nil { // or it is for other environments
			c.earlier = append(c.earlier, earlier)
		}
	}
	return c, nil
}

// setting returns an env.* setting as text, or "" if the environment has none of that name.
func (c Contestant) setting(key string) string {
	if value, ok := c.Config.EnvSettings[key]; ok {
		return settings.Text(value)
	}
	return ""
}
