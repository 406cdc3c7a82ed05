package agenttest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// A shooter plays the best of many random episodes on the model, and is sound but for the named fault.
type shooter struct {
	Actions []float32
	Best    float64
	Tick    int

	fault string
	spec  env.Spec
	rng   *rand.Rand
	model env.Env
	open  *int
}

func (a *shooter) Prepare(context.Context) (err error) {
	a.model, err = a.spec.Model.(env.Model).NewEnv()
	return err
}

func (a *shooter) Plan(ctx context.Context, e env.Env, budget int) (round agents.Round, err error) {
	model, rng, steps := a.model, a.rng, a.spec.MaxSteps
	switch a.fault {
	case "plays the episode":
		model = e
	case "global seed":
		rng = rand.New(rand.NewPCG(rand.Uint64(), 0))
	case "deaf":
		ctx = context.WithoutCancel(ctx)
	case "overspends":
		budget = max(budget, steps)
	}
	for ; round.Steps+steps <= min(budget, 120*steps) && ctx.Err() == nil; round.Steps += steps {
		actions, step := make([]float32, steps), env.Step{Obs: model.Reset(0)}
		for i := range actions {
			a.spec.Action.Sample(actions[i:i+1], rng)
			step, _ = model.Step(actions[i : i+1])
		}
		if step.Reward > a.Best {
			a.Actions, a.Best = actions, step.Reward
		}
		model.Reset(0)
	}
	return round, ctx.Err()
}

func (a *shooter) Act([]float32, bool) []float32 {
	a.Tick++
	return a.Actions[a.Tick-1 : a.Tick]
}

func (a *shooter) StartEpisode()                { a.Tick = 0 }
func (a *shooter) Observe(env.Transition) error { return nil }
func (a *shooter) SaveState(w io.Writer) error  { return json.NewEncoder(w).Encode(a) }

func (a *shooter) LoadState(r io.Reader) error {
	err := json.NewDecoder(r).Decode(a)
	switch a.fault {
	case "lost state":
		a.Best = 1
		clear(a.Actions)
	case "lost place":
		a.Tick = 0
	}
	return err
}

func (a *shooter) Close() error {
	*a.open--
	return nil
}

type device struct {
	env.Env
	open *int
}

func (d device) Close() error {
	*d.open--
	return nil
}

func TestEachFaultOfAPlannerIsNamedAndNothingLeftOpen(t *testing.T) {
	for fault, want := range map[string]string{
		"none": "<nil>", "plays the episode": "changes the environment's episode", "global seed": "randomness other",
		"deaf": "context had ended", "overspends": "on a budget of 1", "lost state": "misses something",
		"lost place": "middle of an episode",
	} {
		open := 0
		build := func(spec env.Spec, rng *rand.Rand) (agents.Agent, error) {
			open++
			actions := make([]float32, spec.MaxSteps)
			return &shooter{Actions: actions, fault: fault, spec: spec, rng: rng, open: &open}, nil
		}
		err := agenttest.VerifyPlanner(build, func() (env.Env, error) {
			open++
			e, err := env.Make("Splitter-v0", nil)
			return device{e, &open}, err
		})
		if !strings.Contains(fmt.Sprint(err), want) || open != 0 {
			t.Errorf("%s: got %v, want %q; %d are left open", fault, err, want, open)
		}
	}
}

// A wired learner must be prepared before it learns, and closed after.
type wired struct {
	*tabular
	prepared bool
	open     *int
}

func (w *wired) Prepare(context.Context) error {
	w.prepared = true
	return nil
}

func (w *wired) Observe(t env.Transition) error {
	if !w.prepared {
		return errors.New("it is not prepared")
	}
	return w.tabular.Observe(t)
}

func (w *wired) Close() error {
	*w.open--
	return nil
}

func TestALearnerIsPreparedAndClosed(t *testing.T) {
	open, space := 0, spaces.Discrete{N: 2}
	build := func(_ env.Spec, rng *rand.Rand) (agents.Agent, error) {
		open++
		return &wired{tabular: &tabular{rng: rng}, open: &open}, nil
	}
	err := errors.Join(agenttest.Verify(build, space), agenttest.VerifyLearning(build, space))
	if err != nil || open != 0 {
		t.Errorf("%d are left open; %v", open, err)
	}
}
