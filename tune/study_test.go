package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/train"
)

func toyPlan(assignments ...string) Plan {
	config := toyConfig(assignments...)
	return Plan{
		Config: config, Space: must(DefaultSpace(config)), Seed: 1, Seeds: 1,
		Objective: ObjectiveFinal, Sampler: SamplerTPE, Pruner: PrunerHalving,
	}
}

func trials(n int) Limits { return Limits{Trials: n, Parallel: 2, Finalists: 3, FreshSeeds: 2} }

func searchWith(ctx context.Context, dir string, plan Plan, limits Limits, execute Executor) (Result, error) {
	study, err := Open(dir, plan, limits)
	if err != nil {
		return Result{}, err
	}
	err = study.Search(ctx, execute, nil)
	result := must(study.Result())
	return result, errors.Join(err, study.Save(result, "gyrogym tune", "a toy's"), study.Close())
}

func search(t testing.TB, dir string, plan Plan, limits Limits) Result {
	t.Helper()
	result, err := searchWith(t.Context(), dir, plan, limits, Local)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestASearchFindsTheOptimumAndWhatMatters(t *testing.T) {
	for _, pruner := range []string{PrunerHalving, PrunerMedian, PrunerNone} {
		plan := toyPlan()
		plan.Pruner = pruner
		limits := trials(50)
		limits.Parallel = 1
		r := search(t, t.TempDir(), plan, limits)
		if r.Complete+r.Pruned != 50 || r.Finalists[0].FreshValue() < 4.98 ||
			(r.Saved > 0.2) != (pruner != PrunerNone) {
			t.Errorf("%s: %d and %d trials found %v, saving %v", pruner, r.Complete, r.Pruned,
				r.Finalists[0].FreshValue(), r.Saved)
		}
		if whole := 50 * 100.0; math.Abs(float64(r.Steps)/whole-(1-r.Saved)) > 1e-9 {
			t.Errorf("%s: %d steps of %v is no saving of %v", pruner, r.Steps, whole, r.Saved)
		}
		shares := importance(plan.Space, r.Trials)
		if most := plan.Space[slices.Index(shares, slices.Max(shares))].Key; most != "agent.goal" {
			t.Errorf("%s: the most important is %s, by %v", pruner, most, shares)
		}
	}
}

func TestTPEBeatsRandomSearch(t *testing.T) {
	lateMiss := func(sampler string) (total float64) {
		for seed := range 3 {
			plan := Plan{Space: make(Space, 4), Seed: seed, Sampler: sampler}
			rng := rand.New(rand.NewPCG(uint64(seed), 1))
			var history []*Trial
			for i := range 80 {
				point := draw(plan, ranked(history), rng)
				miss := math.Hypot(point[0]-0.2, point[1]-0.9)
				history = append(history,
					&Trial{State: Complete, Scores: []float64{-miss}, point: point})
				if i >= 60 {
					total += miss
				}
			}
		}
		return total
	}
	if tpe, random := lateMiss(SamplerTPE), lateMiss(SamplerRandom); tpe > random/3 {
		t.Errorf("TPE misses by %v, and random search by %v", tpe, random)
	}
}

func TestPruners(t *testing.T) {
	var rivals []*Trial
	for value := range 7 {
		rivals = append(rivals, &Trial{State: Complete, Rungs: []float64{100, float64(value)}})
	}
	for _, name := range []string{PrunerHalving, PrunerMedian} {
		for value, want := range map[float64]bool{2.5: true, 3.5: false} {
			if got := must(shouldPrune(name, &Trial{Rungs: []float64{100, value}},
				rivals)); got != want {
				t.Errorf("%s at %v among 0 … 6: pruned is %v", name, value, got)
			}
		}
	}
}

func TestAFailedTrialIsReplacedAndNeverWins(t *testing.T) {
	plan := toyPlan()
	plan.Space = append(plan.Space, Dimension{Key: "agent.fault", Choices: []string{"none", "nan", "none", "panic"}})
	r := search(t, t.TempDir(), plan, trials(20))
	if r.Complete+r.Pruned != 20 || r.Failed == 0 || r.Best.AgentSettings["fault"] != "none" {
		t.Errorf("%d and %d trials, %d failed; the winner is %v", r.Complete, r.Pruned, r.Failed, r.Best.AgentSettings)
	}
	for _, trial := range r.Trials {
		if (trial.State == Failed) != (trial.Params["agent.fault"] != "none") {
			t.Errorf("%v is %s", trial.Params, trial.State)
		}
	}
}

func TestTenFailuresInARowEndASearch(t *testing.T) {
	limits := trials(5)
	limits.Parallel = 1
	r, err := searchWith(t.Context(), t.TempDir(), toyPlan("agent.fault=nan"), limits, Local)
	if err == nil || !strings.Contains(err.Error(), "diverged") || r.Failed != 10 || r.Finalists != nil {
		t.Errorf("%d failed, and the error is %v", r.Failed, err)
	}
}

func TestAResumedStudyRunsItsPendingTrialsAndGoesOnWithNewOnes(t *testing.T) {
	dir := t.TempDir()
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	before, err := searchWith(ctx, dir, toyPlan(), trials(8),
		func(ctx context.Context, job Job, referee Referee) (Outcome, error) {
			if strings.HasSuffix(job.ID, "-5") {
				kill()
			}
			return job.Run(ctx, referee)
		})
	if !errors.Is(err, context.Canceled) || before.Trials[4].State != Pending {
		t.Fatalf("got %v, with trial 5 %s", err, before.Trials[4].State)
	}
	for _, total := range []int{8, 8, 14} {
		after := search(t, dir, toyPlan(), trials(total))
		goals := map[string]bool{}
		for i, trial := range after.Trials {
			goals[fmt.Sprint(trial.point)] = true
			if i < len(before.Trials) && before.Trials[i].State != Pending &&
				trial.Seconds != before.Trials[i].Seconds {
				t.Errorf("trial %d was run again", trial.Number)
			}
		}
		if len(after.Trials) != total || after.Complete+after.Pruned != total || len(goals) != total {
			t.Errorf("asked for %d: got %d trials, %d counted, %d different", total, len(after.Trials),
				after.Complete+after.Pruned, len(goals))
		}
		before = after
	}
}

func TestTrainRepeatsTheWinnersScoreFromItsFile(t *testing.T) {
	for _, objective := range []string{ObjectiveFinal, ObjectiveBest} {
		dir, plan := t.TempDir(), toyPlan("agent.luck=0.1")
		plan.Objective = objective
		want := search(t, dir, plan, trials(6)).Finalists[0].Value()
		run := must(train.New(must(train.Resolve(filepath.Join(dir, BestFile), nil))))
		if err := run.Train(t.Context(), 1, nil); err != nil {
			t.Fatal(err)
		}
		result := must(run.Evaluate(t.Context()))
		outcomes := map[string]*train.Outcome{ObjectiveFinal: result.Final, ObjectiveBest: result.Best}
		if got := must(outcomes[objective].Score(t.Context())); got != want {
			t.Errorf("%s: train scores %v, and the search %v", objective, got, want)
		}
	}
}

func TestTinyBudgets(t *testing.T) {
	for _, budget := range []string{"run.episodes=1", "run.steps=1"} {
		dir, plan := filepath.Join(t.TempDir(), "a b#%20c"), toyPlan(budget)
		plan.Seeds = 2
		r := search(t, dir, plan, trials(1))
		page := string(must(os.ReadFile(filepath.Join(dir, ReportFile))))
		if r.Complete != 1 || len(r.Finalists[0].Scores) != 2 || math.IsNaN(r.Finalists[0].FreshValue()) ||
			strings.Contains(page, "NaN") {
			t.Errorf("%s: got %+v", budget, r.Finalists[0])
		}
		must(os.Stat(filepath.Join(dir, storeFile)))
	}
}

func TestALuckyTrialLosesOnFreshSeeds(t *testing.T) {
	dir := t.TempDir()
	r, err := searchWith(t.Context(), dir, toyPlan(), trials(4),
		func(_ context.Context, job Job, _ Referee) (Outcome, error) {
			_, name, _ := strings.Cut(job.ID, "-")
			if fresh := job.Seeds[0] != 1000; fresh != strings.Contains(name, "seed") {
				t.Errorf("job %s has the seeds %v", name, job.Seeds)
			}
			score := map[string]float64{"1": 9, "2": 99, "3": 8, "1-seed-1500": 7, "1-seed-1501": 8}[name]
			return Outcome{Scores: []float64{score}}, nil
		})
	if winner := r.Finalists[0]; err != nil || winner.Number != 1 || winner.Value() != 9 || winner.FreshValue() != 7.5 {
		t.Errorf("trial %d won, with %v and %v; %v", winner.Number, winner.Value(), winner.FreshValue(), err)
	}
	if csv := string(must(os.ReadFile(filepath.Join(dir, trialsFile)))); !strings.Contains(csv,
		"\n1,complete,9,7.5,") || !strings.Contains(csv, "\n2,complete,99,0,") {
		t.Errorf("trials.csv does not show both figures:\n%s", csv)
	}
}

func TestTrialsRunSideBySide(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	limits := Limits{Trials: 3, Parallel: 3, Finalists: 1, FreshSeeds: 1}
	r, err := searchWith(t.Context(), t.TempDir(), toyPlan(), limits,
		func(ctx context.Context, job Job, referee Referee) (Outcome, error) {
			if referee.Started(); job.Rungs != nil {
				all.Done()
				all.Wait() // for ever, unless all three have started
			}
			return job.Run(ctx, referee)
		})
	if err != nil || len(r.Trials) != 3 {
		t.Errorf("%d trials, %v", len(r.Trials), err)
	}
}

func TestOpenRefuses(t *testing.T) {
	dir := t.TempDir()
	refused := func(plan Plan, limits Limits, want string) {
		t.Helper()
		if _, err := Open(dir, plan, limits); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(toyPlan(), trials(0), "--trials")
	refused(toyPlan("run.agent=untagged"), trials(1), "cannot play")
	first := must(Open(dir, toyPlan(), trials(1)))
	refused(toyPlan(), trials(1), "in use")
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	refused(toyPlan("env.target=0"), trials(1), "env.target")
	refused(toyPlan("run.steps=7"), trials(1), "run.episodes")
}

func TestAPrunersErrorEndsTheSearch(t *testing.T) {
	broken := errors.New("the pruner is broken")
	p := pool{size: 1, lock: new(sync.Mutex), changed: func() {}}
	p.execute = func(ctx context.Context, _ Job, referee Referee) (Outcome, error) {
		referee.Prune(0, 1)
		return Outcome{}, ctx.Err()
	}
	err := p.run(t.Context(), func(int) (*task, error) {
		return &task{
			prune:  func(int, float64) (bool, error) { return false, broken },
			finish: func(Outcome) error { return errors.New("the trial went on") },
		}, nil
	})
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestSeedsScoreTheSameSideBySideAndInTurn(t *testing.T) {
	var scores [][]float64
	for _, pruner := range []string{PrunerHalving, PrunerNone} {
		plan := toyPlan("agent.luck=0.1")
		plan.Seeds, plan.Pruner = 3, pruner
		scores = append(scores, search(t, t.TempDir(), plan, trials(1)).Trials[0].Scores)
	}
	if len(scores[0]) != 3 || !slices.Equal(scores[0], scores[1]) {
		t.Errorf("got %v", scores)
	}
}

// BenchmarkSearch gives the search's own cost, as its trials take no time: for a trial at the study's end.
func BenchmarkSearch(b *testing.B) {
	instant := func(_ context.Context, job Job, referee Referee) (Outcome, error) {
		value := 0.0
		_, _ = fmt.Sscan(job.Settings["agent.goal"], &value)
		var outcome Outcome
		for rung := range job.Rungs {
			if outcome.Rungs = append(outcome.Rungs, value); referee.Prune(rung, value) {
				outcome.Pruned = true
				return outcome, nil
			}
		}
		outcome.Scores = []float64{value}
		return outcome, nil
	}
	plan := toyPlan()
	for _, key := range []string{"noise", "luck", "sleep", "note", "diverge_at", "hidden"} {
		plan.Space = append(plan.Space, Dimension{Key: "agent." + key, High: 1})
	}
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint("trials=", n), func(b *testing.B) {
			study := must(Open(b.TempDir(), plan, Limits{Trials: n, Parallel: 1, Finalists: 1, FreshSeeds: 1}))
			for ; len(study.trials) < n || b.Loop(); study.limits.Trials++ {
				if err := study.Search(b.Context(), instant, func(float64, string) {}); err != nil {
					b.Fatal(err)
				}
			}
			if err := study.Close(); err != nil {
				b.Fatal(err)
			}
		})
	}
}
