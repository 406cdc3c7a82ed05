package classic

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

func init() {
	register("CartPole-v1", "balance a pole by pushing its cart left or right", 500, &cartPole)
	register("Acrobot-v1", "swing up a double pendulum by a torque at its elbow", 500, &acrobot)
	register("Pendulum-v1", "swing up a pendulum and hold it, with a continuous torque", 200, &pendulum)
}

type settings struct {
	MaxSteps int `help:"steps after which an episode is truncated" range:"[1,1000000]"`
}

func register(id, summary string, maxSteps int, s *system) {
	entry := env.Register(id, settings{maxSteps}, func(chosen settings) (env.Env, error) {
		return env.TimeLimit(newTask(s), chosen.MaxSteps), nil
	})
	entry.Summary = summary
	entry.Scores = func(spec env.Spec) (low, high float64) {
		most := s.largestReward * float64(spec.MaxSteps)
		return min(0, most), max(0, most)
	}
}

// A state is up to two coordinates and their velocities.
type state [4]float64

// A system is the mechanics of a task.
type system struct {
	largestReward float64 // in size; no reward has the other sign

	bound   []float32 // of the observation, either way
	action  spaces.Space
	spread  state // an episode starts uniformly within ± this
	advance func(s *state, action float64) (reward float64, terminated bool)
	observe func(dst []float32, s *state)
}

type task struct {
	*system
	state state
	obs   []float32
}

func newTask(s *system) *task { return &task{system: s, obs: make([]float32, len(s.bound))} }

func (t *task) Spec() env.Spec {
	box := spaces.NewBox(len(t.bound), 0, 0)
	for i, bound := range t.bound {
		box.Low[i], box.High[i] = -bound, bound
	}
	return env.Spec{Observation: box, Action: t.action}
}

func (t *task) Reset(seed uint64) []float32 {
	source := rand.NewPCG(seed, seed)
	for i, spread := range t.spread {
		t.state[i] = spread * (2*float64(source.Uint64())/math.MaxUint64 - 1)
	}
	t.observe(t.obs, &t.state)
	return t.obs
}

func (t *task) Step(action []float32) (env.Step, error) {
	if !t.action.Contains(action) {
		return env.Step{}, fmt.Errorf("%w: %v is not in %v", env.ErrAction, action, t.action)
	}
	reward, terminated := t.advance(&t.state, float64(action[0]))
	t.observe(t.obs, &t.state)
	return env.Step{Obs: t.obs, Reward: reward, Terminated: terminated}, nil
}

// wrap brings an angle into [−π, π].
func wrap(angle float64) float64 { return angle - 2*math.Pi*math.Round(angle/(2*math.Pi)) }

func clamp(x, bound float64) float64 { return min(max(x, -bound), bound) }

// putAngle writes an angle's cosine and sine.
func putAngle(dst []float32, angle float64) {
	sin, cos := math.Sincos(angle)
	dst[0], dst[1] = float32(cos), float32(sin)
}
