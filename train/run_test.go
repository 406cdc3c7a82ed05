package train_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	_ "github.com/gyrogym/gyrogym/agents/random"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/train"
)

func trained(t *testing.T, assignments ...string) (*train.Run, train.Result) {
	t.Helper()
	run := must(train.New(must(resolve("", assignments...))))
	if err := run.Train(t.Context(), 1, nil); err != nil {
		t.Fatal(err)
	}
	return run, must(run.Evaluate(t.Context()))
}

func scores(run *train.Run) (scores []float64) {
	for _, e := range run.Episodes() {
		scores = append(scores, e.Score)
	}
	return scores
}

func TestBudgets(t *testing.T) {
	planner := "run.agent=" + toy.Planner
	for _, c := range []struct {
		set             []string
		episodes, steps int
	}{
		{[]string{"run.episodes=1"}, 1, toy.Length},
		{[]string{"run.steps=1"}, 0, 1},
		{[]string{"run.steps=12", "run.episodes=9"}, 2, 12},
		{[]string{planner}, 3, 3 * (toy.RoundSteps + toy.Length)},
		{[]string{planner, "run.steps=1500"}, 2, 1500},
		{[]string{planner, "run.seconds=1e-9"}, 1, toy.RoundSteps + toy.Length},
		{[]string{planner, "run.steps=1008"}, 1, toy.RoundSteps + toy.Length},
		{[]string{planner, "run.steps=3"}, 0, 0},
		{[]string{"run.agent=crowd", "run.steps=30"}, 6, 30},
		{[]string{"run.agent=crowd", "run.steps=29"}, 3, 27},
	} {
		_, result := trained(t, c.set...)
		if result.Episodes != c.episodes || result.Steps != c.steps || result.Best == nil ||
			math.IsNaN(result.MeanReturn) {
			t.Errorf("%v: got %+v, want %d episodes and %d steps", c.set, result, c.episodes, c.steps)
		}
	}
}

// A crowd plays three environments, each with its own action.
type crowd struct{ agents.Agent }

func (crowd) Envs() int                           { return 3 }
func (crowd) Act([]float32, bool) []float32       { return []float32{-1} }
func (crowd) ActBatch([]float32) []float32        { return []float32{0, 0.5, 1.5} }
func (crowd) ObserveBatch([]env.Transition) error { return nil }

// A script counts the steps of an episode.
type script struct{ step float32 }

func (s *script) StartEpisode()              { s.step = 0 }
func (*script) Observe(env.Transition) error { return nil }
func (s *script) Act([]float32, bool) []float32 {
	s.step++
	return []float32{s.step / 4}
}

func init() {
	agents.Register("crowd", struct{}{}, func(env.Spec, struct{}, *rand.Rand) (agents.Agent, error) {
		return crowd{}, nil
	})
	agents.Register("script", struct{}{}, func(env.Spec, struct{}, *rand.Rand) (agents.Agent, error) {
		return &script{}, nil
	})
}

func TestTheBestIsKeptByItsEstimateAndReportedByItsScore(t *testing.T) {
	_, result := trained(t, "run.agent=crowd", "run.episodes=3")
	best, final := must(result.Best.Score(t.Context())), must(result.Final.Score(t.Context()))
	if best != 5 || result.Best.Estimate != 5+toy.Flattery || final != -6.25 || result.MeanReturn != -6.25 {
		t.Errorf("the best is %v (estimated %v), and the policy's %v (return %v)",
			best, result.Best.Estimate, final, result.MeanReturn)
	}
}

func TestTheFinalPolicyMayBeTheBest(t *testing.T) {
	_, result := trained(t, "agent.goal=0.5", "agent.rate=1")
	if best := must(result.Best.Score(t.Context())); best != 5 || result.Updates != 20*toy.Length {
		t.Errorf("the best is %v after %d updates", best, result.Updates)
	}
}

func TestEvaluatingInPausesChangesNothing(t *testing.T) {
	for _, agent := range []string{toy.Learner, toy.Planner, "random", "script"} {
		set := []string{"run.agent=" + agent, "run.steps=3001"}
		whole, _ := trained(t, set...)
		paused := must(train.New(must(resolve("", set...))))
		for _, until := range []float64{0.011, 0.4, 0.777, 1} {
			if err := paused.Train(t.Context(), until, nil); err != nil || paused.Progress() < until {
				t.Fatal(paused.Progress(), err)
			}
			must(paused.Evaluate(t.Context()))
		}
		if !slices.Equal(scores(paused), scores(whole)) {
			t.Errorf("%s trains otherwise when it is evaluated on the way", agent)
		}
	}
}

func TestSeedsDiffer(t *testing.T) {
	one, _ := trained(t, "run.seed=1")
	two, _ := trained(t, "run.seed=2")
	if slices.Equal(scores(one), scores(two)) {
		t.Error("two seeds gave one run")
	}
}

// A meter's episodes last 1, 2, 3, … steps, and earn 1 a step.
type meter struct {
	env.Env
	episode, left int
}

func (m *meter) Reset(uint64) []float32 {
	m.episode++
	m.left = m.episode
	return make([]float32, 3)
}

func (m *meter) Step([]float32) (env.Step, error) {
	m.left--
	return env.Step{Obs: make([]float32, 3), Reward: 1, Terminated: m.left == 0}, nil
}

func init() {
	env.Register("Meter-v0", struct{}{}, func(struct{}) (env.Env, error) {
		return &meter{Env: must(env.Make("Pendulum-v1", nil))}, nil
	})
}

func TestEvaluationPlaysItsWholeQuotaAndFavoursNoShortEpisodes(t *testing.T) {
	if _, result := trained(t, "run.env=Meter-v0", "run.agent=crowd", "run.steps=3", "run.eval_episodes=9",
		"run.curve_points=0"); result.MeanReturn != 5 {
		t.Errorf("the mean of 1 … 9 is %v", result.MeanReturn)
	}
}

// A coin's design scores 0 or 1 by the seed, whatever the agent does.
type coin struct {
	env.Env
	side float64
}

func (c *coin) Reset(seed uint64) []float32 {
	c.side = float64(seed % 2)
	return c.Env.Reset(seed)
}

func (c *coin) Step([]float32) (env.Step, error) {
	return env.Step{Obs: []float32{0}, Reward: c.side, Terminated: true}, nil
}

func (c *coin) Score() float64     { return c.side }
func (c *coin) Design() env.Design { return side(c.side) }

type side float64

func (s side) Score() (float64, error)     { return float64(s), nil }
func (side) Write(io.Writer, string) error { return nil }

func init() {
	env.Register("Coin-v0", struct{}{}, func(struct{}) (env.Env, error) {
		return &coin{Env: must(env.Make(toy.Env, nil))}, nil
	})
}

func TestADesignerThatDependsOnItsSeedIsEvaluatedByItsMean(t *testing.T) {
	for seed := range 8 {
		agent := []string{"script", "random"}[seed%2]
		_, result := trained(t, "run.env=Coin-v0", "run.agent="+agent, "run.steps=9", "run.eval_episodes=1000",
			fmt.Sprint("run.seed=", seed))
		if score := must(result.Final.Score(t.Context())); math.Abs(score-0.5) > 0.05 || result.MeanReturn != score {
			t.Errorf("seed %d: the score is %v, and the mean return %v", seed, score, result.MeanReturn)
		}
	}
}

func TestANaNActionIsDivergence(t *testing.T) {
	run := must(train.New(must(resolve("", "agent.fault=nan"))))
	if err := run.Train(t.Context(), 1, nil); !errors.Is(err, agents.ErrDiverged) {
		t.Errorf("got %v", err)
	}
}

func TestAnUnsupportedEnvironmentIsBadInput(t *testing.T) {
	if _, err := train.New(must(resolve("", "run.env=CartPole-v1"))); !input.Is(err) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkTrain times the loop itself, with the cheapest agent.
func BenchmarkTrain(b *testing.B) {
	for _, steps := range []int{1e5, 1e6} {
		config := must(resolve("", "run.env=CartPole-v1", "run.agent=random", fmt.Sprint("run.steps=", steps)))
		b.Run(fmt.Sprint("memory/steps=", steps), func(b *testing.B) {
			for b.Loop() {
				if err := must(train.New(config)).Train(b.Context(), 1, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint("folder/steps=", steps), func(b *testing.B) {
			for b.Loop() {
				finish(b, must(train.Create(b.TempDir(), config)))
			}
		})
	}
}
