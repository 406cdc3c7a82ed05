package train_test

import (
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	_ "github.com/gyrogym/gyrogym/agents/ddqn"
	_ "github.com/gyrogym/gyrogym/agents/ppo"
	_ "github.com/gyrogym/gyrogym/agents/sac"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/train"
)

func TestSchedulesFollowABudgetOfEitherUnit(t *testing.T) {
	for budget, want := range map[string][]float64{
		"run.steps=12":   {0, 0.25, 0.5, 0.75},
		"run.episodes=6": {0, 0.5},
	} {
		run, _ := trained(t, "run.env=Level-v0", "run.agent=pupil", budget)
		if got := logged(run, "progress"); !slices.Equal(got, want) {
			t.Errorf("%s: it was told %v, not %v", budget, got, want)
		}
	}
}

func TestEpsilonFallsOverItsShareUnlessADecayIsGiven(t *testing.T) {
	set := []string{"run.env=CartPole-v1", "run.agent=ddqn", "agent.hidden=4", "agent.warmup=1e6", "run.episodes=10"}
	for schedule, want := range map[string]float64{"agent.epsilon_share=0.8": 0.5, "agent.epsilon_decay=0.05": 0.8} {
		run, _ := trained(t, append(set, "agent.epsilon_end=0", schedule)...)
		if got := logged(run, "epsilon")[4]; got != want {
			t.Errorf("%s: ε is %v in the fifth episode, not %v", schedule, got, want)
		}
	}
	_, err := resolve("", append(set, "agent.epsilon_share=0.8", "agent.epsilon_decay=0.05")...)
	if err == nil || !strings.Contains(err.Error(), "not both") {
		t.Errorf("both gave %v", err)
	}
}

func TestTheLearnersLogsSurviveAResumeAndTheCurveChangesNothing(t *testing.T) {
	for agent, c := range map[string]struct{ set, names string }{
		"ddqn": {"run.env=CartPole-v1", "epsilon loss q"},
		"ppo":  {"run.env=CartPole-v1 agent.envs=2 agent.horizon=32", "entropy kl policy_loss value_loss"},
		"sac":  {"run.env=Pendulum-v1 agent.warmup=100", "entropy loss q temperature"},
	} {
		set := append(strings.Fields(c.set), "run.agent="+agent, "run.steps=600", "agent.hidden=4",
			"agent.batch_size=8", "run.eval_episodes=1", "run.curve_episodes=1")
		plain, _ := trained(t, append(set, "run.curve_points=0")...)
		dir := t.TempDir()
		stopAt(t, must(train.Create(dir, must(resolve("", set...)))), 0.43)
		folder, _ := open(dir, train.Budget{})
		finish(t, folder)
		run := folder.Run()
		var names []string
		for _, s := range run.Scalars() {
			names = append(names, s.Name)
		}
		slices.Sort(names)
		if strings.Join(names, " ") != c.names || !reflect.DeepEqual(run.Scalars(), plain.Scalars()) {
			t.Errorf("%s logged %v, or otherwise than in an unbroken run without a curve", agent, names)
		}
		curve := run.Evaluations()
		if len(plain.Evaluations()) > 0 || len(curve) < 2 || curve[len(curve)-1].Steps != 600 {
			t.Errorf("%s has the curve %+v", agent, curve)
		}
	}
}

func TestTheCurveTakesATenthOfTheStepsAtMost(t *testing.T) {
	run, _ := trained(t, "run.steps=500", "run.curve_points=100")
	var steps []int
	for _, e := range run.Evaluations() {
		steps = append(steps, e.Steps)
	}
	if want := []int{5, 105, 205, 305, 405, 500}; !slices.Equal(steps, want) { // of two like episodes of 5 steps
		t.Errorf("it has points at %v, not %v", steps, want)
	}
}

// A flatterer's estimate is far too high for episodes whose first action is high.
type flatterer struct {
	env.Env
	actions []float32
}

func (f *flatterer) Reset(seed uint64) []float32 {
	f.actions = nil
	return f.Env.Reset(seed)
}

func (f *flatterer) Step(action []float32) (env.Step, error) {
	f.actions = append(f.actions, action[0])
	return f.Env.Step(action)
}

func (f *flatterer) Design() env.Design { return f.Env.(env.Designer).Design() }

func (f *flatterer) Score() float64 {
	score := must(f.Design().Score())
	if f.actions[0] > 0.55 {
		score++
	}
	return score
}

// A lottery's score is its seed's last digit, whatever the agent does.
type lottery struct {
	env.Env
	digit ticket
}

type ticket float64

func (t ticket) Score() (float64, error) { return float64(t), nil }

func (t ticket) Write(w io.Writer, _ string) error {
	_, err := w.Write([]byte{'0' + byte(t)})
	return err
}

func (l *lottery) Spec() env.Spec {
	spec := l.Env.Spec()
	spec.Chance = &env.Chance{HeldOut: []uint64{1, 2, 6}, Nominal: 5}
	return spec
}

func (l *lottery) Reset(seed uint64) []float32 {
	l.digit = ticket(seed % 10)
	return l.Env.Reset(seed)
}

func (l *lottery) Score() float64     { return float64(l.digit) }
func (l *lottery) Design() env.Design { return l.digit }

func init() {
	env.Register("Flatterer-v0", struct{}{}, func(struct{}) (env.Env, error) {
		return &flatterer{Env: must(env.Make(toy.Env, nil))}, nil
	})
	env.Register("Lottery-v0", struct{}{}, func(struct{}) (env.Env, error) {
		return &lottery{Env: must(env.Make(toy.Env, nil))}, nil
	})
}

func TestTheBestEpisodeIsChosenByItsConvergedScore(t *testing.T) {
	set := []string{"run.env=Flatterer-v0", "run.episodes=1000", "agent.goal=0.3"}
	run, result := trained(t, set...)
	flattered := slices.Max(scores(run))
	if score := must(result.Best.Score(t.Context())); score != result.Best.Estimate || score <= flattered-1 {
		t.Errorf("the best has %v, estimated as %v; the highest estimate is %v", score, result.Best.Estimate, flattered)
	}
	whole, dir := runIn(t, set...), runIn(t, append(set, "run.episodes=400")...)
	folder, _ := open(dir, train.Budget{Episodes: 1000})
	finish(t, folder)
	sameFiles(t, dir, whole)
	if saved := must(train.BestSaved(dir, nil, nil)); saved.Estimate != result.Best.Estimate {
		t.Errorf("the checkpoint's best has %v", saved.Estimate)
	}
}

func TestUnderChanceTheLuckiestEpisodeCountsForNothing(t *testing.T) {
	run, result := trained(t, "run.env=Lottery-v0", "run.episodes=50")
	if slices.Max(scores(run)) != 9 || result.Best != result.Final || must(result.Best.Score(t.Context())) != 3 {
		t.Errorf("the best is %+v, and the policy's %+v", result.Best, result.Final)
	}
	if got := read(runIn(t, "run.env=Lottery-v0"), train.BestFile); got != "5" {
		t.Errorf("the best design is %q, not the nominal one", got)
	}
	if err := train.Check(must(resolve("", "run.env=Lottery-v0", "run.eval_episodes=3"))); err == nil {
		t.Error("run.eval_episodes was ignored")
	}
}
