package benchmarks

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	_ "github.com/gyrogym/gyrogym/agents/random" // the floor
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

const maxContestants = 100

// The labels of the floors.
const (
	floorLabel           = "random"
	continuousFloorLabel = "random:continuous"
)

// A Contestant is an agent with its settings. The seed of its config is the first that it is trained on.
type Contestant struct {
	Label  string
	Config train.Config
	Group
	// EpisodeSteps is the most that an episode has.
	EpisodeSteps int

	possible   metrology.Interval // of its scores
	folder     string             // in the place of the label, as the name of its folder
	departures []string           // in a suite, from what other model-free agents meet
	added      bool               // as a floor, unasked
	earlier    []Contestant       // what its label stood for in earlier releases
}

// A Group is the agents that are ranked together.
type Group struct {
	// UsesModel is set for a planner, and for an agent that cannot do without the environment's model.
	UsesModel bool `json:"uses_model"`
	// Control is env.control, or "" if the environment has no such setting.
	Control string `json:"control"`
}

func (g Group) String() string {
	kind := "model-free"
	if g.UsesModel {
		kind = "model-based"
	}
	return strings.TrimSuffix(kind+", "+g.Control, ", ")
}

// compare puts the model-free groups first, and three actions before the other controls.
func (g Group) compare(other Group) int {
	place := func(g Group) string { return fmt.Sprint(g.UsesModel, g.Control != protocol.Discrete, g.Control) }
	return strings.Compare(place(g), place(other))
}

// Contestants resolves labels of the forms AGENT, AGENT:TABLE and AGENT:FILE.toml, and adds random if it is not among
// them. The overrides apply to all, but an agent.* key only to the agents that have it. All get one budget: that in
// overrides, or else 100,000 steps. All get one task too, unless a table that a label names says otherwise.
func Contestants(labels []string, overrides settings.Values) ([]Contestant, error) {
	if len(labels) == 0 {
		return nil, input.Errorf("there is no agent to compare")
	}
	if err := checkLabels(labels); err != nil {
		return nil, err
	}
	if _, ok := overrides["run.agent"]; ok {
		return nil, input.Errorf("run.agent cannot be set in a comparison: --agents names the agents")
	}
	overrides = settings.Values{"run.seed": 1}.With("", overrides)
	if !slices.ContainsFunc(overrides.Keys(), train.IsBudgetKey) {
		overrides["run.steps"] = 100_000
	}
	var contestants []Contestant
	for _, label := range labels {
		c, err := newContestant(strings.TrimSpace(label), overrides, false)
		if err != nil {
			return nil, err
		}
		if len(contestants) > 0 && contestants[0].Config.Env != c.Config.Env {
			return nil, input.Errorf("%s is for %s, and %s for %s: name one environment",
				contestants[0].Label, contestants[0].Config.Env, c.Label, c.Config.Env)
		}
		contestants = append(contestants, c)
	}
	if err := checkAgentKeys(contestants, overrides); err != nil {
		return nil, err
	}
	return withFloors(contestants, overrides)
}

func checkLabels(labels []string) error {
	if len(labels) > maxContestants {
		return input.Errorf("a comparison takes from 1 to %d agents", maxContestants)
	}
	for i, label := range labels {
		if j := slices.IndexFunc(labels[:i], sameLabel(label)); j >= 0 {
			return input.Errorf("%s and %s cannot be told apart", labels[j], label)
		}
	}
	return nil
}

// sameLabel reports whether a label would have the same folder as this one.
func sameLabel(label string) func(string) bool {
	name := func(label string) string { return folder.Name(strings.TrimSpace(label)) }
	return func(other string) bool { return strings.EqualFold(name(label), name(other)) }
}

// checkAgentKeys refuses an agent.* key that no contestant has.
func checkAgentKeys(contestants []Contestant, overrides settings.Values) error {
	known := settings.Values{}
	for _, c := range contestants {
		known = known.With("agent.", c.Config.AgentSettings)
	}
	for _, key := range overrides.Keys() {
		if _, ok := known[key]; !ok && strings.HasPrefix(key, "agent.") {
			return input.Unknown("setting", key, known.Keys())
		}
	}
	return nil
}

// withFloors adds random, and once more if a model-free agent has another control. Where all the contestants'
// files agree on a task, it plays that one.
func withFloors(contestants []Contestant, overrides settings.Values) ([]Contestant, error) {
	shared := taskSettings(contestants[0].Config)
	for _, c := range contestants[1:] {
		for key := range shared.Without(c.Config.EnvSettings) {
			delete(shared, key)
		}
	}
	overrides = overrides.With("env.", shared).With("", settings.Values{"run.env": contestants[0].Config.Env})
	for _, label := range []string{floorLabel, continuousFloorLabel} {
		if !lacksFloor(contestants, label) {
			continue
		}
		c, err := newContestant(label, overrides, false)
		if err != nil {
			return nil, err
		}
		c.added = true
		contestants = append(contestants, c)
	}
	return contestants, nil
}

func lacksFloor(contestants []Contestant, label string) bool {
	needed := label == floorLabel
	for _, c := range contestants {
		continuous := label == continuousFloorLabel && c.Group == Group{Control: protocol.Continuous}
		if sameLabel(label)(c.Label) || continuous && c.Config.Agent == floorLabel {
			return false
		}
		needed = needed || continuous
	}
	return needed
}

// newContestant resolves one label. In a suite, its table cannot change the task.
func newContestant(label string, overrides settings.Values, inSuite bool) (Contestant, error) {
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
	c, err := entry{params: params, overrides: own, fixed: inSuite}.resolve()
	if err != nil {
		return Contestant{}, fmt.Errorf("%s: %w", label, err)
	}
	c.Label = label
	if inSuite { // which goes on with no other settings than today's
		return c, nil
	}
	for _, table := range append([]string{params}, train.EarlierTables(name, params)...) {
		config, err := train.Resolve(table, own)
		if err != nil {
			continue // it is for other environments
		}
		if earlier, err := describe(config); err == nil {
			earlier.Label = label
			c.earlier = append(c.earlier, earlier)
		}
	}
	return c, nil
}

// describe builds a run, and so refuses what that refuses, to see what kind of contestant it is.
func describe(config train.Config) (Contestant, error) {
	c := Contestant{Config: config}
	c.Control = c.setting("control")
	run, err := train.New(config)
	if err != nil {
		return c, err
	}
	c.UsesModel, c.EpisodeSteps = run.UsesModel(), run.Spec().MaxSteps
	c.possible = possibleScores(config.Env, run.Spec())
	return c, run.Close()
}

func possibleScores(envID string, spec env.Spec) metrology.Interval {
	possible := metrology.Interval{Low: math.Inf(-1), High: math.Inf(1)}
	if entry, err := env.Lookup(envID); err == nil && entry.Scores != nil {
		possible.Low, possible.High = entry.Scores(spec)
	}
	return possible
}

// setting returns an env.* setting as text, or "" if the environment has none of that name.
func (c Contestant) setting(key string) string {
	if value, ok := c.Config.EnvSettings[key]; ok {
		return settings.Text(value)
	}
	return ""
}
