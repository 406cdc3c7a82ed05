package train_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/train"
)

func finish(t testing.TB, folder *train.Folder) *train.Result {
	t.Helper()
	result, err := folder.Train(t.Context(), nil)
	if err := errors.Join(err, folder.Close()); err != nil {
		t.Fatal(err)
	}
	return result
}

func runIn(t *testing.T, assignments ...string) string {
	t.Helper()
	dir := t.TempDir()
	finish(t, must(train.Create(dir, must(resolve("", assignments...)))))
	return dir
}

func read(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return string(data)
}

func sameFiles(t *testing.T, got, want string) {
	t.Helper()
	for _, name := range []string{"config.toml", "metrics.csv", train.BestFile, train.FinalFile, "policy.safetensors"} {
		if read(got, name) != read(want, name) {
			t.Errorf("%s differs:\n%.300s\nwant\n%.300s", name, read(got, name), read(want, name))
		}
	}
}

// open returns the folder and its warnings.
func open(dir string, budget train.Budget) (*train.Folder, string) {
	var warnings []string
	folder := must(train.Open(dir, budget, func(message string) { warnings = append(warnings, message) }))
	return folder, strings.Join(warnings, "\n")
}

// A mirror's action follows its observation, so its score depends on the normaliser.
type mirror struct{ agents.Agent }

func (m mirror) Act(obs []float32, explore bool) []float32 {
	return []float32{max(-2, min(2, obs[2]+m.Agent.Act(obs, explore)[0]))}
}

func init() {
	env.Register("Normalised-v0", struct{}{}, func(struct{}) (env.Env, error) {
		return env.NormalizeReward(env.NormalizeObservation(must(env.Make("Pendulum-v1", nil))), 0.9), nil
	})
	agents.Register("mirror", struct{}{}, func(spec env.Spec, _ struct{}, rng *rand.Rand) (agents.Agent, error) {
		inner := must(must(agents.Lookup(toy.Learner)).New(spec, nil, rng))
		return struct {
			mirror
			agents.Resumer
			agents.PolicySaver
		}{mirror{inner}, inner.(agents.Resumer), inner.(agents.PolicySaver)}, nil
	})
}

func TestAResumedRunEndsAsAnUnbrokenOne(t *testing.T) {
	for _, set := range [][]string{
		{"agent.noise=0.5"},
		{"run.agent=random", "run.env=CartPole-v1"},
		{"run.agent=mirror", "run.env=Normalised-v0"},
		{"run.agent=script"}, // which saves no state
	} {
		dir := runIn(t, append(set, "run.steps=403")...)
		for _, steps := range []int{777, 1000, 0} {
			folder, _ := open(dir, train.Budget{Steps: steps})
			finish(t, folder)
		}
		sameFiles(t, dir, runIn(t, append(set, "run.steps=1000")...))
	}
}

func TestAnInterruptKeepsTheBestAndResumes(t *testing.T) {
	set := []string{"agent.sleep=0.002", "run.steps=100"}
	dir := t.TempDir()
	folder := must(train.Create(dir, must(resolve("", set...))))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result, err := folder.Train(ctx, func(float64, string) { interrupt() })
	if !errors.Is(err, context.Canceled) || result == nil || result.Steps == 100 || read(dir, train.BestFile) == "" {
		t.Fatalf("got %+v, %v", result, err)
	}
	if _, err := train.Open(dir, train.Budget{}, nil); !input.Is(err) || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second run on the folder got %v", err)
	}
	if err := folder.Close(); err != nil {
		t.Fatal(err)
	}
	folder, _ = open(dir, train.Budget{})
	if folder.Run().Steps() != result.Steps {
		t.Errorf("resumed at step %d, not %d", folder.Run().Steps(), result.Steps)
	}
	finish(t, folder)
	sameFiles(t, dir, runIn(t, set...))
}

func TestADamagedCheckpointIsNamedAndTheOneBeforeUsed(t *testing.T) {
	whole := runIn(t, "run.steps=200")
	for name, damage := range map[string]func(string) string{
		"empty":    func(string) string { return "" },
		"cut":      func(s string) string { return s[:len(s)/2] },
		"bit flip": func(s string) string { return s[:len(s)-9] + string([]byte{s[len(s)-9] ^ 1}) + s[len(s)-8:] },
	} {
		dir := runIn(t, "run.steps=103")
		folder, _ := open(dir, train.Budget{Steps: 200})
		finish(t, folder)
		path := writeFile(t, filepath.Join(dir, "checkpoint.bin"), damage(read(dir, "checkpoint.bin")))
		folder, warnings := open(dir, train.Budget{})
		if !strings.Contains(warnings, path+" is damaged") || folder.Run().Steps() != 103 {
			t.Errorf("%s: resumed at step %d, saying %q", name, folder.Run().Steps(), warnings)
		}
		finish(t, folder)
		sameFiles(t, dir, whole)
	}
}

func TestARunThatStartsAgainLosesNothingMeanwhile(t *testing.T) {
	dir := runIn(t, "run.agent="+toy.Planner)
	folder, warnings := open(dir, train.Budget{})
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	_, err := folder.Train(ctx, nil)
	if !errors.Is(errors.Join(err, folder.Close()), context.Canceled) || !strings.Contains(warnings, "starts again") {
		t.Errorf("got %v, and the warnings %q", err, warnings)
	}
	sameFiles(t, dir, runIn(t, "run.agent="+toy.Planner))
}

func TestARunThatStartsAgainNeverEndsWithAWorseDesign(t *testing.T) {
	dir := runIn(t, "run.agent="+toy.Planner, "run.seconds=1000")
	want := read(dir, train.BestFile)
	// As if the machine were slower now, the time allows one round of the three.
	writeFile(t, filepath.Join(dir, "config.toml"), strings.Replace(read(dir, "config.toml"), "1000.0", "1e-9", 1))
	folder, _ := open(dir, train.Budget{})
	result := finish(t, folder)
	_, design, _ := strings.Cut(want, "\n")
	if result.Episodes != 1 || !strings.HasSuffix(read(dir, train.BestFile), design) {
		t.Errorf("after %d rounds the best is\n%swant\n%s", result.Episodes, read(dir, train.BestFile), want)
	}
}

func TestDivergenceKeepsTheBest(t *testing.T) {
	dir := t.TempDir()
	folder := must(train.Create(dir, must(resolve("", "agent.diverge_at=12"))))
	result, err := folder.Train(t.Context(), nil)
	if !errors.Is(errors.Join(err, folder.Close()), agents.ErrDiverged) || result.Episodes != 2 || result.Final != nil {
		t.Fatalf("got %+v, %v", result, err)
	}
	if !strings.HasPrefix(read(dir, train.BestFile), "# command = gyrogym train") ||
		strings.Count(read(dir, "metrics.csv"), "\n") != 3 {
		t.Errorf("the folder has\n%s\n%s", read(dir, train.BestFile), read(dir, "metrics.csv"))
	}
}

func TestAFolderIsNeverOverwritten(t *testing.T) {
	other := t.TempDir()
	writeFile(t, filepath.Join(other, train.BestFile), "mine")
	for _, dir := range []string{runIn(t), other} {
		before := read(dir, train.BestFile)
		if _, err := train.Create(dir, must(resolve("slow"))); !input.Is(err) || read(dir, train.BestFile) != before {
			t.Errorf("got %v", err)
		}
	}
}

func TestResumeRefusesAnotherRun(t *testing.T) {
	dir := runIn(t, "run.steps=50")
	for _, budget := range []train.Budget{{Steps: 49}, {Episodes: 1}} {
		if _, err := train.Open(dir, budget, nil); !input.Is(err) {
			t.Errorf("the budget %v gave %v", budget, err)
		}
	}
	edited := strings.Replace(read(dir, "config.toml"), "rate = 0.2", "rate = 0.3", 1)
	writeFile(t, filepath.Join(dir, "config.toml"), edited)
	_, err := train.Open(dir, train.Budget{}, nil)
	if !input.Is(err) || !strings.Contains(err.Error(), "agent.rate = 0.2") {
		t.Errorf("an edited config gave %v", err)
	}
}

func TestASavedPolicyRepeatsItsScoreBehindItsNormaliser(t *testing.T) {
	dir := t.TempDir()
	config := must(resolve("", "run.agent=mirror", "run.env=Normalised-v0", "run.steps=500"))
	want := finish(t, must(train.Create(dir, config)))
	if err := os.Remove(filepath.Join(dir, "checkpoint.bin")); err != nil {
		t.Fatal(err)
	}
	if got := must(train.EvaluateSaved(t.Context(), dir, nil, nil)); got.MeanReturn != want.MeanReturn {
		t.Errorf("got %v, want %v", got.MeanReturn, want.MeanReturn)
	}
	_, err := train.EvaluateSaved(t.Context(), runIn(t, "run.agent=script"), nil, nil)
	if !errors.Is(err, train.ErrNoPolicy) {
		t.Errorf("a run without a policy gave %v", err)
	}
}

func TestARunGoesOnWhileItsFilesCannotBeReplaced(t *testing.T) {
	dir := t.TempDir()
	folder := must(train.Create(dir, must(resolve("", "agent.sleep=0.002", "run.steps=50"))))
	// No system renames a file onto a folder that is not empty.
	held := filepath.Join(dir, "metrics.csv")
	if err := os.MkdirAll(filepath.Join(held, "open"), 0o777); err != nil {
		t.Fatal(err)
	}
	var warnings []string
	folder.SaveEvery, folder.Warn = 0, func(message string) { warnings = append(warnings, message) }
	result := finish(t, folder)
	whole := runIn(t, "agent.sleep=0.002", "run.steps=50")
	if result.Steps != 50 || len(warnings) != 1 || read(dir, "metrics.gyrogym-new.csv") != read(whole, "metrics.csv") {
		t.Errorf("got %+v, and the warnings %q", result, warnings)
	}
	if err := os.RemoveAll(held); err != nil {
		t.Fatal(err)
	}
	folder, _ = open(dir, train.Budget{})
	finish(t, folder)
	sameFiles(t, dir, whole)
	if read(dir, "metrics.gyrogym-new.csv") != "" {
		t.Error("the file that stood in is left")
	}
}

func TestAResumedRunAddsAnEventFileAfterTheOld(t *testing.T) {
	dir := runIn(t, "run.steps=10")
	pattern := filepath.Join(dir, "events.out.tfevents.*")
	old := filepath.Base(must(filepath.Glob(pattern))[0])
	before := read(dir, old)
	folder, _ := open(dir, train.Budget{Steps: 25})
	finish(t, folder)
	files := must(filepath.Glob(pattern))
	if len(files) != 2 || filepath.Base(files[0]) != old || read(dir, old) != before {
		t.Fatalf("%s gave way to %v", old, files)
	}
	if points := strings.Count(read(files[1], ""), "episode/return"); points != 3 {
		t.Errorf("the new file has %d episodes, not the last 3", points)
	}
}

func TestARunRecordsItsBuilds(t *testing.T) {
	dir := runIn(t, "run.steps=10")
	folder, warnings := open(dir, train.Budget{Steps: 15})
	finish(t, folder)
	if !train.SameBuild(dir, folder.Run().Config()) || warnings != "" {
		t.Errorf("its builds are %q, with the warnings %q", read(dir, "builds.txt"), warnings)
	}
	writeFile(t, filepath.Join(dir, "builds.txt"), "v0 1234\n")
	folder, warnings = open(dir, train.Budget{Steps: 20})
	finish(t, folder)
	if train.SameBuild(dir, folder.Run().Config()) || !strings.Contains(warnings, "another build") {
		t.Errorf("its builds are %q, with the warnings %q", read(dir, "builds.txt"), warnings)
	}
}

// The folder is from: gyrogym train --env Toy-v0 --agent toy --steps 13
func TestARunOfFormat1Resumes(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	folder, _ := open(dir, train.Budget{Steps: 40})
	if folder.Run().Steps() != 13 || len(folder.Run().Episodes()) != 2 {
		t.Errorf("resumed at step %d", folder.Run().Steps())
	}
	_, want := trained(t, "run.steps=40")
	if got := finish(t, folder); math.Abs(got.Best.Estimate-want.Best.Estimate) > 1e-6 || got.Updates != 40 {
		t.Errorf("got %+v, want %+v", got.Best, want.Best)
	}
}
