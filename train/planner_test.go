package train_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	_ "github.com/gyrogym/gyrogym/agents/beam"
	_ "github.com/gyrogym/gyrogym/agents/grape"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// planners have short rounds on a short gyroscope.
var planners = map[string][]string{
	"beam":  {"run.agent=beam", "agent.width=100", "agent.window_width=4", "env.control=discrete"},
	"grape": {"run.agent=grape", "agent.iterations=120", "agent.stages=2", "env.control=continuous"},
}

func planning(name string, more ...string) []string {
	return append(append([]string{"run.env=Wrapped-v0", "run.eval_episodes=1"}, planners[name]...), more...)
}

// A penalised environment charges for each step that shakes.
type penalised struct{ env.Env }

func (p penalised) Unwrap() env.Env { return p.Env }

func (p penalised) Step(action []float32) (env.Step, error) {
	step, err := p.Env.Step(action)
	step.Reward -= 0.01 * math.Abs(float64(action[0]))
	return step, err
}

// A rescored environment halves the score, and leaves the reward.
type rescored struct {
	env.Env
	env.Designer
}

func (r rescored) Score() float64 { return r.Designer.Score() / 2 }

var wrappers = map[string]func(env.Env) env.Env{
	"none":        func(e env.Env) env.Env { return e },
	"long limit":  func(e env.Env) env.Env { return env.TimeLimit(e, 1000) },
	"rewards":     func(e env.Env) env.Env { return env.NormalizeReward(e, 0.9) },
	"observation": env.NormalizeObservation,
	"short limit": func(e env.Env) env.Env { return env.TimeLimit(e, 30) },
	"penalty":     func(e env.Env) env.Env { return penalised{e} },
	"score":       func(e env.Env) env.Env { return rescored{e, e.(env.Designer)} },
}

// devices counts the environments that are open, and those that can still be made.
var devices struct{ open, left atomic.Int64 }

type device struct{ env.Env }

func (d device) Unwrap() env.Env { return d.Env }

func (device) Close() error {
	devices.open.Add(-1)
	return nil
}

var errNoDevice = errors.New("no device is left")

func init() {
	type wrapped struct {
		Control, Wrapper string
		Device           bool
	}
	env.Register("Wrapped-v0", wrapped{Control: "continuous", Wrapper: "none"}, func(s wrapped) (env.Env, error) {
		e := must(env.Make("GyroPlaneWave-v0", settings.Values{"control": s.Control, "duration": 10, "steps": 40}))
		e = wrappers[s.Wrapper](e)
		if !s.Device {
			return e, nil
		}
		if devices.left.Add(-1) < 0 {
			return nil, errNoDevice
		}
		devices.open.Add(1)
		return device{e}, nil
	})
}

func TestAPlannerIsRefusedOnlyAWrapperThatChangesItsObjective(t *testing.T) {
	for name := range planners {
		_, bare := trained(t, planning(name, "run.episodes=1")...)
		for _, wrapper := range []string{"long limit", "rewards", "observation"} {
			_, got := trained(t, planning(name, "run.episodes=1", "env.wrapper="+wrapper)...)
			if got.Best.Estimate != bare.Best.Estimate {
				t.Errorf("%s reached %v behind %q, and %v without",
					name, got.Best.Estimate, wrapper, bare.Best.Estimate)
			}
		}
		for _, wrapper := range []string{"short limit", "penalty", "score"} {
			_, err := train.New(must(resolve("", planning(name, "env.wrapper="+wrapper)...)))
			if !input.Is(err) || !errors.Is(err, agents.ErrUnsupported) {
				t.Errorf("%s behind %q gave %v", name, wrapper, err)
			}
		}
	}
}

func TestARunClosesEveryEnvironmentThatItHasMade(t *testing.T) {
	for name, c := range map[string]struct {
		set   []string
		fails string
	}{
		"several at once": {[]string{"run.agent=crowd", "run.steps=3"}, ""},
		"a planner":       {planning("grape", "run.steps=1000"), ""},
		"a refused agent": {planning("grape", "env.control=discrete"), "continuous"},
		"a refused model": {planning("beam", "env.wrapper=penalty"), "wrapper"},
	} {
		config := must(resolve("", append(c.set, "run.env=Wrapped-v0", "env.device=true")...))
		// Each environment in turn is the one that cannot be made.
		for left, err := int64(0), errNoDevice; errors.Is(err, errNoDevice); left++ {
			devices.left.Store(left)
			var folder *train.Folder
			folder, err = train.Create(t.TempDir(), config)
			if err == nil {
				_, err = folder.Train(t.Context(), nil)
				err = errors.Join(err, folder.Close())
			}
			if open := devices.open.Swap(0); open != 0 {
				t.Errorf("%s, with %d devices: %d are left open", name, left, open)
			}
			if !errors.Is(err, errNoDevice) &&
				((err == nil) != (c.fails == "") || !strings.Contains(fmt.Sprint(err), c.fails)) {
				t.Errorf("%s gave %v", name, err)
			}
		}
	}
	devices.left.Store(100)
	config := must(resolve("", "run.env=Wrapped-v0", "env.device=true"))
	if _, err := train.Create(runIn(t), config); err == nil || devices.open.Swap(0) != 0 {
		t.Errorf("a folder that is taken leaves an environment open; %v", err)
	}
}

// resume finishes the run in dir, which must go on from after that many rounds.
func resume(t *testing.T, dir string, budget train.Budget, rounds int) *train.Result {
	t.Helper()
	folder, warnings := open(dir, budget)
	if got := len(folder.Run().Episodes()); got != rounds || rounds > 0 && warnings != "" {
		t.Errorf("it goes on after %d rounds, not %d, with the warnings %q", got, rounds, warnings)
	}
	return finish(t, folder)
}

func TestAPlannerGoesOnFromItsCheckpoint(t *testing.T) {
	for name := range planners {
		dir := runIn(t, planning(name, "run.episodes=1")...)
		resume(t, dir, train.Budget{Episodes: 4}, 1)
		resume(t, dir, train.Budget{Episodes: 7}, 4)
		sameFiles(t, dir, runIn(t, planning(name, "run.episodes=7")...))
	}
}

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestARoundThatIsInterruptedIsPlannedAgainInFull(t *testing.T) {
	for name := range planners {
		set := planning(name, "run.episodes=7")
		whole := runIn(t, set...)
		for _, asked := range []int{10, 140} { // in the first round, and in a later one
			dir := t.TempDir()
			folder := must(train.Create(dir, must(resolve("", set...))))
			result, err := folder.Train(&countdown{t.Context(), asked}, nil)
			if !errors.Is(errors.Join(err, folder.Close()), context.Canceled) || read(dir, train.BestFile) == "" {
				t.Fatalf("%s: got %+v, %v", name, result, err)
			}
			resume(t, dir, train.Budget{}, result.Episodes-1)
			sameFiles(t, dir, whole)
		}
	}
}

func TestAPlannerThatHasSpentItsStepsGoesOnWithMore(t *testing.T) {
	for name := range planners {
		dir := t.TempDir()
		first := finish(t, must(train.Create(dir, must(resolve("", planning(name, "run.steps=3000")...)))))
		if again := resume(t, dir, train.Budget{}, first.Episodes); again.Steps != first.Steps {
			t.Errorf("%s went on from %d steps to %d on the same budget", name, first.Steps, again.Steps)
		}
		more := resume(t, dir, train.Budget{Steps: 50_000}, first.Episodes)
		if more.Steps < 49_000 || more.Best.Estimate <= first.Best.Estimate {
			t.Errorf("%s went from %v to %v, in %d steps", name, first.Best.Estimate, more.Best.Estimate, more.Steps)
		}
	}
}
