package train_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/train"
)

// A lefty always pushes left, in the run's loop.
type lefty struct{}

func (lefty) Act([]float32, bool) []float32 { return []float32{0} }
func (lefty) Observe(env.Transition) error  { return nil }

// A leftDriver does so in a loop of its own, which plays whole episodes until the budget is spent.
type leftDriver struct {
	lefty
	arena agents.Arena
	envs  *env.Batch
}

func (d *leftDriver) Start(_ context.Context, arena agents.Arena) (err error) {
	d.arena = arena
	d.envs, err = arena.Envs(1)
	return err
}

func (d *leftDriver) Drive(context.Context) (bool, error) {
	_, err := d.envs.Play(0, 1, func(obs []float32) []float32 { return d.Act(obs, true) })
	return d.arena.Spent(), err
}

func (d *leftDriver) Policy(context.Context) (agents.Policy, error) {
	if !d.arena.Spent() {
		return nil, nil
	}
	return func(obs []float32) ([]float32, error) { return d.Act(obs, false), nil }, nil
}

func init() {
	agents.Register("lefty", struct{}{}, func(env.Spec, struct{}, *rand.Rand) (agents.Agent, error) {
		return lefty{}, nil
	})
	agents.Register("left-driver", struct{}{}, func(env.Spec, struct{}, *rand.Rand) (agents.Agent, error) {
		return &leftDriver{}, nil
	})
}

func TestADriverIsCountedAndEvaluatedLikeAnyAgent(t *testing.T) {
	const pole, budget = "run.env=CartPole-v1", "run.steps=101"
	run := must(train.New(must(resolve("", pole, budget, "run.agent=left-driver"))))
	if err := run.Train(t.Context(), 0.5, nil); err != nil {
		t.Fatal(err)
	}
	if paused := must(run.Evaluate(t.Context())); !paused.Unsaid || paused.Steps < 51 || paused.Steps > 62 {
		t.Errorf("halfway it has %+v", paused)
	}
	if err := run.Train(t.Context(), 1, nil); err != nil {
		t.Fatal(err)
	}
	got := must(run.Evaluate(t.Context()))
	_, want := trained(t, pole, budget, "run.agent=lefty")
	length := run.Episodes()[0].Length
	if got.Steps != 101 || got.Episodes != 101/length || got.MeanReturn != want.MeanReturn {
		t.Errorf("got %+v with episodes of %d steps, and the other agent %+v", got, length, want)
	}
	if curve := run.Evaluations(); len(curve) != 1 || curve[0].Steps != 101 {
		t.Errorf("its evaluation curve is %+v, not one final point", curve)
	}
}
