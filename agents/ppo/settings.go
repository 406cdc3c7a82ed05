package ppo

import (
	"embed"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/settings"
)

// Settings are the agent.* keys.
type Settings struct {
	Hidden     []int  `help:"sizes of the hidden layers, in the actor and in the critic" range:"[1,4096]"`
	Activation string `help:"between the layers" choices:"tanh,relu"`

	Envs      int `help:"environments played at once" range:"[1,4096]"`
	Horizon   int `help:"steps in each environment between updates" range:"[1,1000000]"`
	Epochs    int `help:"passes over each rollout" range:"[1,1000]" search:"int:2,10"`
	BatchSize int `help:"steps in a minibatch" range:"[2,4096]" search:"choice:64,128,256,512"`

	LearningRate float64 `help:"Adam's step size" range:"(0,1]" search:"log:1e-4,5e-3"`
	AnnealSteps  int     `help:"steps to anneal step size, entropy and imitation; 0 for never" range:"[0,inf)"`
	AnnealShare  float64 `help:"the same as a share of the budget" range:"[0,100]" or:"anneal_steps"`

	Gamma         float64 `help:"discount per step" range:"[0,1]" search:"choice:0.9,0.95,0.98,0.99,0.995"`
	Lambda        float64 `help:"GAE: trust the critic (0) or the rewards (1)" range:"[0,1]" search:"linear:0.6,1"`
	Clip          float64 `help:"clip range of the probability ratio" range:"(0,1]" search:"linear:0.1,0.4"`
	Entropy       float64 `help:"weight of the entropy bonus" range:"[0,10]" search:"log:1e-4,1e-1"`
	ImitateWeight float64 `help:"weight of imitating the best episode, for tasks without chance" range:"[0,10]"`
	ValueWeight   float64 `help:"weight of the critic's loss" range:"(0,100]"`
	MaxGradNorm   float64 `help:"a longer gradient is shortened to this; 0 for never" range:"[0,inf)"`
	Spread        float64 `help:"first standard deviation of a Box action, in half-widths" range:"[0.001,10]"`

	NormalizeObservation bool `help:"standardise observations by their running moments"`
	NormalizeReward      bool `help:"divide rewards by the running deviation of their discounted sum"`

	nn.Settings
}

// Defaults returns settings that suit most small tasks.
func Defaults() Settings {
	return Settings{
		Hidden: []int{64, 64}, Activation: "tanh", Envs: 8, Horizon: 128, Epochs: 10, BatchSize: 128,
		LearningRate: 1e-3, Gamma: 0.99, Lambda: 0.95, Clip: 0.2, ValueWeight: 0.5, MaxGradNorm: 0.5, Spread: 1,
		NormalizeObservation: true, NormalizeReward: true, Settings: nn.DefaultSettings,
	}
}

// Needs says which settings act only beside others.
func (Settings) Needs() settings.Needs {
	return settings.Needs{"spread": "env.control!=discrete run.env!=CartPole-v1 run.env!=Acrobot-v1"}
}

//go:embed tables
var tables embed.FS

func init() {
	entry := agents.Register("ppo", Defaults(), func(spec env.Spec, s Settings, rng *rand.Rand) (agents.Agent, error) {
		return New(spec, s, rng)
	})
	entry.Summary, entry.Tables = "proximal policy optimisation, for Discrete and Box actions", tables
}
