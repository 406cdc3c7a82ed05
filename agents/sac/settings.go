package sac

import (
	"embed"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/nn"
)

// Settings are the agent.* keys.
type Settings struct {
	Hidden []int `help:"sizes of the hidden layers, in the actor and in each critic" range:"[1,4096]"`

	ReplaySize  int `help:"transitions that the replay keeps" range:"[1,inf)"`
	Warmup      int `help:"steps of uniformly random actions before learning starts" range:"[0,inf)"`
	BatchSize   int `help:"transitions in an update" range:"[1,4096]" search:"choice:64,128,256"`
	UpdateEvery int `help:"steps between updates" range:"[1,inf)"`
	Lag         int `help:"steps played with a copy of the policy as another core learns; 0 for none" range:"[0,4096]"`
	NStep       int `toml:"n_step" help:"rewards summed before the critics take over" range:"[1,1000]" search:"int:1,5"`

	LearningRate float64 `help:"Adam's step size" range:"(0,1]" search:"log:1e-4,5e-3"`
	Gamma        float64 `help:"discount per step" range:"[0,1]" search:"choice:0.9,0.95,0.98,0.99"`
	Tau          float64 `help:"share of a target critic kept per update" range:"[0,1)" search:"linear:0.97,0.999"`
	Temperature  float64 `help:"first weight of the entropy, in units of reward" range:"(0,1e6]" search:"log:0.01,1"`

	Entropy float64 `help:"target entropy per coordinate; uniform is 0.69" range:"[-10,0.69]" search:"linear:-2,0.3"`

	nn.Settings
}

// Defaults returns settings that suit most small tasks.
func Defaults() Settings {
	return Settings{
		Hidden: []int{64, 64}, ReplaySize: 300_000, Warmup: 1000, BatchSize: 128, UpdateEvery: 1, NStep: 1,
		LearningRate: 1e-3, Gamma: 0.99, Tau: 0.995, Temperature: 0.2, Entropy: -1, Settings: nn.DefaultSettings,
	}
}

//go:embed tables
var tables embed.FS

func init() {
	entry := agents.Register("sac", Defaults(), func(spec env.Spec, s Settings, rng *rand.Rand) (agents.Agent, error) {
		return New(spec, s, rng)
	})
	entry.Summary, entry.Tables = "soft actor-critic, for Box actions", tables
}
