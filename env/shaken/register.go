package shaken

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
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
			discreteStep: cmp.Or(r.DiscreteStep, 0.25),
		}
		defaults, err = settings.Apply(append(slices.Clone(defaults), episode), "env.", r.Settings)
	}
	if err != nil {
		panic(fmt.Sprintf("registering %s: %v", r.ID, err))
	}
	entry := env.Register(r.ID, defaults, func(all settings.Group) (env.Env, error) {
		last := len(all) - 1
		episode := all[last].(Episode)
		problem, err := task.New(r.Task, episode.Duration, settings.Of(all[:last]))
		if err != nil {
			return nil, err
		}
		return Model{problem, episode}.NewEnv()
	})
	entry.Summary, entry.BuiltIn = r.Summary, false // the task may be a user's
	registered.Store(r.ID, true)
	return entry
}

var registered sync.Map

// Registered reports whether [Register] made the environment with this ID, so that its designs are protocols.
func Registered(id string) bool {
	_, ok := registered.Load(id)
	return ok
}
