package train_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/spaces"
	"github.com/gyrogym/gyrogym/train"
)

// A level's episodes last two steps, each of which shows and earns env.height.
type level struct {
	Height float64
	Width  int `range:"[1,9]"`
}

func (l level) Spec() env.Spec {
	return env.Spec{Observation: spaces.NewBox(l.Width, -99, 99), Action: spaces.NewBox(1, -2, 2)}
}

func (l level) Reset(uint64) []float32 { return slices.Repeat([]float32{float32(l.Height)}, l.Width) }

func (l level) Step([]float32) (env.Step, error) {
	return env.Step{Obs: l.Reset(0), Reward: l.Height}, nil
}

// A pupil plays three environments, and logs what it is told.
type pupil struct {
	agents.Scalars
	stages int
}

func (*pupil) Envs() int                     { return 3 }
func (*pupil) Act([]float32, bool) []float32 { return []float32{0} }
func (*pupil) ActBatch([]float32) []float32  { return []float32{0, 0, 0} }
func (*pupil) Observe(env.Transition) error  { return nil }
func (p *pupil) SetProgress(share float64)   { p.Log("progress", share) }
func (p *pupil) StartStage()                 { p.stages++ }

func (p *pupil) ObserveBatch([]env.Transition) error {
	p.Log("stages", float64(p.stages))
	return nil
}

func init() {
	env.Register("Level-v0", level{Height: 1, Width: 1}, func(l level) (env.Env, error) {
		return env.TimeLimit(l, 2), nil
	})
	agents.Register("pupil", struct{}{}, func(env.Spec, struct{}, *rand.Rand) (agents.Agent, error) {
		return &pupil{}, nil
	})
}

func logged(run *train.Run, name string) []float64 {
	i := slices.IndexFunc(run.Scalars(), func(s train.Scalar) bool { return s.Name == name })
	return run.Scalars()[i].Means
}

func TestACurriculumsStagesShareItsPartOfTheBudget(t *testing.T) {
	for set, want := range map[string][]float64{
		"run.curriculum=height=9:5":                               {18, 18, 10, 10, 2, 2, 2, 2},
		"run.curriculum=env.Height=9:5;run.curriculum_stages=4":   {18, 14, 10, 6, 2, 2, 2, 2},
		"run.curriculum=height=9;run.curriculum_stages=2":         {18, 18, 10, 10, 2, 2, 2, 2},
		"run.curriculum=height=9 width=1;run.curriculum_share=.8": {18, 18, 18, 18, 18, 18, 18, 2},
	} {
		for _, budget := range []string{"run.steps=16", "run.episodes=8"} {
			run, result := trained(t, append(strings.Split(set, ";"), "run.env=Level-v0", budget)...)
			if !slices.Equal(scores(run), want) {
				t.Errorf("%s, %s: the returns are %v, not %v", set, budget, scores(run), want)
			}
			episodes := run.Episodes()
			if result.Best.Estimate != 2 || !math.IsNaN(episodes[3].Best) || episodes[7].Best != 2 {
				t.Errorf("%s: an earlier stage has competed: %+v", set, episodes)
			}
			if first := run.Evaluations()[0]; first.Return != 2 {
				t.Errorf("%s: the policy was evaluated under a stage's settings: %+v", set, first)
			}
		}
	}
}

func TestAnAgentHearsOfAStageAfterItsLastStep(t *testing.T) {
	run, _ := trained(t, "run.env=Level-v0", "run.agent=pupil", "run.steps=24", "run.curriculum=height=9:5")
	returns, heard := []float64{18, 18, 18, 10, 10, 10, 2, 2, 2, 2, 2, 2}, []float64{0, 0, 1, 1, 2, 2, 2, 2}
	if got := logged(run, "stages"); !slices.Equal(scores(run), returns) || !slices.Equal(got, heard) {
		t.Errorf("the returns are %v, and it had heard of %v stages", scores(run), got)
	}
}

func TestCurriculaThatAreRefused(t *testing.T) {
	for set, want := range map[string]string{
		"run.curriculum=height":                               "KEY=VALUE",
		"run.curriculum=hight=1":                              "env.height",
		"run.curriculum=height=1::2":                          "not a finite number",
		"run.curriculum=height=1 height=2":                    "twice",
		"run.curriculum=height=1:2:3;run.curriculum_stages=2": "more than 2 stages",
		"run.curriculum=width=2":                              "stage 1",
		"run.curriculum=height=2;run.curriculum_share=1":      "outside",
		"run.curriculum=height=2;run.agent=" + toy.Planner:    "cannot follow",
	} {
		config, err := resolve("", append(strings.Split(set, ";"), "run.env=Level-v0")...)
		if err == nil {
			err = train.Check(config)
		}
		if !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}

// stopAt trains a run in a folder up to a share of its budget, and interrupts it there.
func stopAt(t *testing.T, folder *train.Folder, share float64) {
	t.Helper()
	if err := folder.Run().Train(t.Context(), share, nil); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := folder.Train(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if err := folder.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestACurriculumResumesExactly(t *testing.T) {
	set := []string{"run.steps=1003", "run.curriculum=target=-1:0", "run.curriculum_stages=7"}
	whole := runIn(t, set...)
	for _, share := range []float64{0.213, 0.499, 0.9} {
		dir := t.TempDir()
		stopAt(t, must(train.Create(dir, must(resolve("", set...)))), share)
		folder, _ := open(dir, train.Budget{})
		finish(t, folder)
		sameFiles(t, dir, whole)
		if got := read(dir, "evaluation.csv"); got == "" || got != read(whole, "evaluation.csv") {
			t.Errorf("stopped at %v, the evaluation curve is\n%s", share, got)
		}
	}
}

func TestALargerBudgetTurnsNoCurriculumBack(t *testing.T) {
	folder, _ := open(runIn(t, "run.env=Level-v0", "run.steps=8", "run.curriculum=height=9"), train.Budget{Steps: 40})
	finish(t, folder)
	if got := scores(folder.Run()); got[1] != 18 || slices.Max(got[2:]) != 2 || len(got) != 20 {
		t.Errorf("the returns are %v", got)
	}
}
