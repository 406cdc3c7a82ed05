package es

import (
	"embed"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// Settings are the agent.* keys.
type Settings struct {
	Policy string  `help:"a list of actions, a network on the observation, or both" choices:"actions,network,both"`
	Hidden []int   `help:"sizes of that network's hidden tanh layers" range:"[1,4096]"`
	Spread float64 `help:"deviation of the first actions, or the last layer's gain" range:"(0,100]" search:"log:0.05,1"`

	Update       string  `help:"Adam on ranks, or quasi-Newton for smooth tasks without chance" choices:"adam,lbfgs"`
	Noise        float64 `help:"deviation of a mutation, in each parameter" range:"[1e-7,100]" search:"log:1e-4,1"`
	Pairs        int     `help:"mirrored pairs in a generation, under adam" range:"[1,10000]"`
	LearningRate float64 `help:"Adam's first step size; it falls to a twentieth" range:"(0,100]"`

	Envs int `help:"environments played at once" range:"[1,4096]"`
}

// Defaults returns settings that suit a short protocol.
func Defaults() Settings {
	return Settings{
		Policy: "actions", Hidden: []int{8}, Spread: 0.3,
		Update: "adam", Noise: 0.1, Pairs: 16, LearningRate: 0.05, Envs: 32,
	}
}

// Needs says which settings act only beside others.
func (Settings) Needs() settings.Needs {
	return settings.Needs{"hidden": "policy!=actions", "pairs": "update=adam", "learning_rate": "update=adam"}
}

//go:embed tables
var tables embed.FS

func init() {
	entry := agents.Register("es", Defaults(), func(spec env.Spec, s Settings, rng *rand.Rand) (agents.Agent, error) {
		return New(spec, s, rng)
	})
	entry.Summary, entry.Tables = "an evolution strategy, over an episode's actions or a network's weights", tables
}
