package shaken

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

// A Registration describes an environment.
type Registration struct {
	ID       string
	Summary  string
	Task     string  // a name that task.Register was given
	Duration float64 // of an episode, in 1/ω_r
	// DiscreteStep is the length of a step with three actions, unless env.steps says otherwise. 0 stands for 0.25.
	DiscreteStep float64
	// Settings take the place of the task's defaults, and of an [Episode]'s. Their keys have no "env." prefix.
	Settings settings.Values
}

// Register makes an environment of a task, for every command and agent. It panics if the registration is wrong.
func Register(r Registration) *env.Entry {
	defaults, err := task.Settings(r.Task)
	if err == nil {
		episode := Episode{
			Control: protocol.Discrete, Duration: r.Duration, Rate: 16, Observation: "paper", Reward: "terminal",
			Echo:         "none",
			discreteStep: cmp.Or(r.DiscreteStep, 0.25),
		}
		defaults, err = resolve(append(slices.Clone(defaults), episode, protocol.Laboratory{}), r.Settings)
	}
	if err != nil {
		panic(fmt.Sprintf("registering %s: %v", r.ID, err))
	}
	entry := env.Register(r.ID, defaults, r.build)
	// These take the place of the entry's own, which know nothing of units.
	entry.Resolve = func(values settings.Values) (any, error) { return resolve(defaults, values) }
	entry.New = func(values settings.Values) (env.Env, error) {
		all, err := resolve(defaults, values)
		if err != nil {
			return nil, err
		}
		return r.build(all)
	}
	entry.Summary, entry.BuiltIn = r.Summary, false // the task may be a user's
	entry.Scores = scores
	registered.Store(r.ID, r.Task)
	return entry
}

// scores bounds a Fisher information and a fidelity. A user's own objective may be anything.
func scores(spec env.Spec) (low, high float64) {
	switch spec.Model.(Model).Problem.Task.(type) {
	case *task.Sensor:
		return 0, math.Inf(1)
	case transfer.Task:
		return 0, 1
	}
	return math.Inf(-1), math.Inf(1)
}

// resolve puts values in the place of defaults, which end with a laboratory. What it returns is in recoil units.
func resolve(defaults settings.Group, values settings.Values) (settings.Group, error) {
	laboratory := settings.Of(defaults[len(defaults)-1])
	for key := range laboratory {
		laboratory[key] = cmp.Or(values[key], laboratory[key])
	}
	typed, err := settings.Apply(protocol.Laboratory{}, "env.", laboratory)
	if err != nil {
		return nil, err
	}
	units, err := typed.Units()
	if err != nil {
		return nil, err
	}
	if values, err = protocol.InRecoilUnits(defaults, values, units); err != nil {
		return nil, err
	}
	return settings.Apply(defaults, "env.", values.With("", settings.Of(units.Laboratory())))
}

// build takes the task's settings, and then an episode's and a laboratory's.
func (r Registration) build(all settings.Group) (env.Env, error) {
	own := len(all) - 2
	episode := all[own].(Episode)
	units, err := all[own+1].(protocol.Laboratory).Units()
	if err != nil {
		return nil, err
	}
	problem, err := task.New(r.Task, episode.Duration, settings.Of(all[:own]))
	if err != nil {
		return nil, err
	}
	return Model{problem, episode, units}.NewEnv()
}

var registered sync.Map

// Registered reports whether [Register] made the environment with this ID, so that its designs are protocols.
func Registered(id string) bool {
	return TaskOf(id) != ""
}

// TaskOf returns the name of the task of an environment that [Register] made, and otherwise "".
func TaskOf(id string) string {
	value, _ := registered.Load(id)
	name, _ := value.(string)
	return name
}
