package ddqn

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
	Hidden  []int `help:"sizes of the hidden ReLU layers" range:"[1,4096]"`
	Dueling bool  `help:"learn a state's value and each action's advantage apart" search:"choice:false,true"`

	Gamma       float64 `help:"discount per step" range:"[0,1]" search:"linear:0.8,0.995"`
	NStep       int     `toml:"n_step" help:"rewards summed before bootstrapping" range:"[1,1000]" search:"int:1,6"`
	Tau         float64 `help:"share of the target network kept per update" range:"[0,1)" search:"linear:0.9,0.998"`
	Loss        string  `help:"squared, or Huber's (linear beyond an error of 1)" choices:"squared,huber"`
	RewardScale float64 `help:"factor on the rewards that the agent learns from" range:"(0,1e6]"`

	Optimizer    string  `help:"Adam, or gradient descent with momentum" choices:"adam,sgd"`
	LearningRate float64 `help:"the optimiser's step size" range:"(0,1000]" search:"log:3e-4,5e-3"`
	AnnealSteps  int     `help:"steps over which the learning rate falls to a twentieth; 0 keeps it" range:"[0,1e12]"`
	AnnealShare  float64 `help:"the same as a share of the budget" range:"[0,100]" or:"anneal_steps"`
	Momentum     float64 `help:"SGD's momentum" range:"[0,1)"`
	MaxGradNorm  float64 `help:"longer gradients are scaled down to this length; 0 for no limit" range:"[0,)"`

	BatchSize   int `help:"transitions in an update" range:"[1,4096]"`
	UpdateEvery int `help:"steps from one update to the next" range:"[1,1000]"`
	Warmup      int `help:"steps before the first update; never fewer than a batch" range:"[0,1e9]"`
	Lag         int `help:"steps played with a copy of the policy as another core learns; 0 for none" range:"[0,4096]"`

	ReplaySize    int     `help:"transitions that are kept" range:"[1,1e8]"`
	Prioritized   bool    `help:"draw transitions by the size of their last error"`
	PriorityAlpha float64 `help:"the power of the error that is a priority" range:"(0,1]"`
	PriorityBeta  float64 `help:"how far the losses' weights undo the priorities' bias" range:"[0,1]"`

	EpsilonStart float64 `help:"the first share of random actions" range:"[0,1]"`
	EpsilonEnd   float64 `help:"the last share of random actions" range:"[0,1]" search:"log:0.005,0.1"`
	EpsilonDecay float64 `help:"how far that share falls with each episode" range:"[0,1]" search:"log:0.002,0.05"`
	EpsilonShare float64 `help:"or: budget share to fall over" range:"[0,1]" search:"log:0.005,0.5" or:"epsilon_decay"`

	Imitate       int     `help:"best-episode steps imitated per update; for deterministic tasks" range:"[0,4096]"`
	ImitateAfter  int     `help:"steps before that begins" range:"[0,1e12]"`
	ImitateShare  float64 `help:"the same as a share of the budget" range:"[0,1]" or:"imitate_after"`
	ImitateMargin float64 `help:"how far the Q of its action should exceed the others'" range:"(0,)"`
	ImitateWeight float64 `help:"the weight of that loss" range:"(0,)"`

	nn.Settings
}

// Defaults returns the settings that a table or a user may then change.
func Defaults() Settings {
	return Settings{
		Hidden: []int{64, 64},
		Gamma:  0.99, NStep: 1, Tau: 0.995, Loss: "squared", RewardScale: 1,
		Optimizer: "adam", LearningRate: 1e-3, Momentum: 0.5,
		BatchSize: 128, UpdateEvery: 1,
		ReplaySize: 100_000, PriorityAlpha: 0.6, PriorityBeta: 0.5,
		EpsilonStart: 1, EpsilonEnd: 0.02, EpsilonDecay: 0.004,
		ImitateMargin: 0.2, ImitateWeight: 5,
		Settings: nn.DefaultSettings,
	}
}

// Needs says which settings act only beside others.
func (Settings) Needs() settings.Needs {
	return settings.Needs{
		"momentum":       "optimizer=sgd",
		"priority_alpha": "prioritized", "priority_beta": "prioritized",
		"imitate_after": "imitate", "imitate_share": "imitate",
		"imitate_margin": "imitate", "imitate_weight": "imitate",
	}
}

//go:embed tables
var tables embed.FS

func init() {
	entry := agents.Register("ddqn", Defaults(), func(spec env.Spec, s Settings, rng *rand.Rand) (agents.Agent, error) {
		return New(spec, s, rng)
	})
	entry.Summary, entry.Tables = "double deep Q-learning, for discrete actions", tables
}
