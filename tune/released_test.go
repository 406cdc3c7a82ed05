package tune

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/gyrogym/gyrogym/agents/ddqn"
	_ "github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func copyOf(t *testing.T, study string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", study))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func runNothing(context.Context, Job, Referee) (Outcome, error) {
	return Outcome{}, errors.New("the study is finished, and should run nothing")
}

func notice(t *testing.T, dir string, plan Plan) string {
	t.Helper()
	study := must(Open(dir, plan, trials(1)))
	defer study.Close()
	return study.Notice()
}

// Commit 48f96ba made the study: gyrogym tune --env GyroPlaneWave-v0 --agent ddqn --steps 2000 --trials 8
// --parallel 1 --finalists 2 --fresh-seeds 2
func TestAStudyOfFormat1GivesItsFiguresAndGoesOn(t *testing.T) {
	const released = "format1-plane-wave"
	dir, plan := copyOf(t, released), toyPlan()
	plan.Config = must(train.Resolve("tuned-1", settings.Values{"run.env": "GyroPlaneWave-v0", "run.steps": 2000}))
	plan.Space = must(DefaultSpace(plan.Config))
	limits := Limits{Trials: 8, Parallel: 1, Finalists: 2, FreshSeeds: 2}
	r, err := searchWith(t.Context(), dir, plan, limits, runNothing)
	if err != nil {
		t.Fatal(err)
	}
	winner := r.Finalists[0]
	if winner.Value() != 0.24867954945018397 || winner.FreshValue() != 2.0681582196828723 ||
		r.Complete != 2 || r.Pruned != 6 || r.Steps != 7600 || math.Abs(r.Saved-0.525) > 1e-12 {
		t.Errorf("the winner has %v and %v, in %+v", winner.Value(), winner.FreshValue(), r)
	}
	for _, name := range []string{trialsFile, DesignFile} {
		if got := text(dir, name); got != text("testdata", released, name) {
			t.Errorf("%s has changed to\n%s", name, got)
		}
	}
	best := must(train.Resolve(filepath.Join("testdata", released, BestFile), nil))
	if changed := r.Best.Values().Without(best.Values()); len(changed) > 0 {
		t.Errorf("the winner's settings have changed: %v", changed)
	}
	if got := notice(t, dir, plan); !strings.Contains(got, "another build of gyrogym") {
		t.Errorf("the notice is %q", got)
	}

	limits.Trials = 10
	more := search(t, dir, plan, limits)
	if more.Complete+more.Pruned != 10 || more.Trials[0].Value() != winner.Value() ||
		!slices.ContainsFunc(more.Finalists, func(f Finalist) bool { return f.Start && f.Number == 9 }) {
		t.Errorf("it went on to\n%s", text(dir, trialsFile))
	}
}

func TestAStudyRefusesASettingThatItsTrialsLacked(t *testing.T) {
	dir, plan := copyOf(t, "format1-plane-wave"), toyPlan()
	for key, value := range (settings.Values{"env.bandwidth": 20, "agent.lag": 8, "run.episodes": 3}) {
		overrides := settings.Values{"run.env": "GyroPlaneWave-v0", "run.steps": 2000, key: value}
		plan.Config = must(train.Resolve("tuned-1", overrides))
		plan.Space = must(DefaultSpace(plan.Config))
		if _, err := Open(dir, plan, trials(9)); !input.Is(err) || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func text(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// The study is from: gyrogym tune --env Toy-v0 --agent toy --trials 4 --parallel 1 --fresh-seeds 2
func TestAPlugInsStudyOfFormat1OpensWithANotice(t *testing.T) {
	dir := copyOf(t, "format1")
	r, err := searchWith(t.Context(), dir, toyPlan(), trials(4), runNothing)
	if err != nil || r.Complete+r.Pruned != 4 || r.Finalists[0].FreshValue() != 4.458162015195466 || r.Steps != 240 {
		t.Errorf("got %+v, %v", r, err)
	}
	if got := notice(t, dir, toyPlan()); !strings.Contains(got, "if your plug-in has changed") {
		t.Errorf("the notice is %q", got)
	}
}

// rebuild makes the study one that another build began.
func rebuild(dir string) {
	db := must(openDatabase(filepath.Join(dir, storeFile)))
	defer db.Close()
	must(db.Exec("UPDATE build SET name = 'earlier'"))
}

func TestTheBuildsOfAPlugInAreNotMixed(t *testing.T) {
	dir := t.TempDir()
	search(t, dir, toyPlan(), trials(2))
	if got := notice(t, dir, toyPlan()); got != "" {
		t.Errorf("its own build has the notice %q", got)
	}
	rebuild(dir)
	_, err := Open(dir, toyPlan(), trials(2))
	if !input.Is(err) || !strings.Contains(err.Error(), "another build (earlier)") {
		t.Errorf("got %v", err)
	}
}

func TestAMendedPlugInStartsAStudyOfFailuresAfresh(t *testing.T) {
	dir := t.TempDir()
	broken := func(context.Context, Job, Referee) (Outcome, error) { return Outcome{Failure: "a bug"}, nil }
	if _, err := searchWith(t.Context(), dir, toyPlan(), trials(2), broken); err == nil {
		t.Fatal("a search of failures gave no error")
	}
	rebuild(dir)
	search(t, dir, toyPlan(), trials(2))
	if r := search(t, dir, toyPlan(), trials(3)); len(r.Trials) != 3 || r.Failed != 0 {
		t.Errorf("%d trials, of which %d failed", len(r.Trials), r.Failed)
	}
}
