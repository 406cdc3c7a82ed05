package cli_test

import (
	"context"
	"errors"
	"image/png"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/cli"
)

const (
	exportTo   = "export p.csv --atom Rb87 --wavelength 1064nm --sample-rate 1MHz --out "
	trainTo    = "train --env GyroPlaneWave-v0 --agent ddqn --episodes 1 --out "
	tuneTo     = "tune --env GyroPlaneWave-v0 --agent ddqn --episodes 1 --trials 1 --fresh-seeds 1 --out "
	compareTo  = "compare --env CartPole-v1 --agents random --seeds 1 --steps 100 --out "
	shotsTo    = "twin simulate --shots 60 --set size=64 --out "
	modelTo    = "twin train shots --detectors com --out "
	someCounts = "order,count\n-1,40\n0,20\n1,50\n"
)

// allFiles returns the content of every file under the working folder.
func allFiles(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[filepath.ToSlash(path)] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func putFiles(t *testing.T, content string, paths ...string) {
	t.Helper()
	for _, path := range paths {
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestARefusedOutputChangesNothing(t *testing.T) {
	run := inLaboratory(t)
	for _, line := range []string{trainTo + "run", tuneTo + "study", compareTo + "versus", shotsTo + "shots",
		modelTo + "model", exportTo + "locked.csv", exportTo + "w.csv", compareTo + "kept"} {
		run(0, line)
	}
	putFiles(t, someCounts, "counts.csv", "x-data/posterior.csv", "y-data/aliases.csv", "own.html", "own.png",
		"own/report.html", "own/runs/notes.txt", "z-data")
	putFiles(t, allFiles(t)["p.csv"], "other.csv")
	err := errors.Join(os.Chmod("locked.csv", 0o444), os.Chmod("kept/runs.csv", 0o444),
		os.Chmod("model/model.json", 0o444), os.Symlink("study/best.csv", "link.csv"), os.Symlink("p.csv", "same.csv"))
	if err != nil {
		t.Fatal(err)
	}
	before := allFiles(t)
	for _, c := range [][2]string{
		{"evaluate p.csv --simulate counts.csv", "does not say"},
		{"evaluate p.csv --simulate w.csv", "does not say"},
		{"evaluate p.csv --picture own.png", "does not say"},
		{"evaluate p.csv --report own.html", "does not say"},
		{"evaluate p.csv --report y.html --full-2d", "aliases.csv"},
		{"evaluate p.csv --report z.html", "z-data"},
		{"evaluate p.csv --report study/report.html", "part of a study"},
		{"evaluate p.csv --report versus/report.html", "part of a comparison"},
		{"evaluate p.csv --overwrite", "none was asked for"},
		{"evaluate run --simulate run/metrics.csv --overwrite", "an input"},
		{exportTo + "other.csv", "does not say"},
		{exportTo + "study/best.csv", "part of a study"},
		{exportTo + "link.csv", "part of a study"},
		{exportTo + "locked.csv", "read-only"},
		{exportTo + "same.csv --overwrite", "an input"},
		{"estimate p.csv x-data/posterior.csv --report x.html --overwrite", "an input"},
		{"twin sensitivity model none 1=none --cycle 1s --report own.html", "does not say"},
		{"twin calibrate model shots --force 1e-26", "read-only"},
		{trainTo + "run", "holds a run"},
		{trainTo + "study", "would replace"},
		{trainTo + "run --overwrite --params run/config.toml", "an input"},
		{trainTo + "run --overwrite --set agent.gamma=7", "gamma"},
		{"train --agent grape --set agent.start=run/best.csv --out run --overwrite", "an input"},
		{tuneTo + "run", "would replace"},
		{tuneTo + "study --seed 2", "--overwrite"},
		{tuneTo + "run --overwrite --finalists -1", "finalists"},
		{compareTo + "own", "would replace"},
		{compareTo + "kept", "read-only"},
		{shotsTo + "shots", "holds simulated shots"},
		{shotsTo + "own --overwrite", "not empty"},
		{modelTo + "model", "holds a model"},
	} {
		if _, message := run(2, c[0]); !strings.Contains(message, c[1]) {
			t.Errorf("%s: %s", c[0], message)
		}
		if !maps.Equal(before, allFiles(t)) {
			t.Fatalf("%s changed a file", c[0])
		}
	}
	// Whatever these commands write is guarded, whatever is added to them.
	for path := range before {
		dir, _, _ := strings.Cut(path, "/")
		if !slices.Contains([]string{"run", "study", "versus", "shots", "model"}, dir) ||
			filepath.Base(path) == ".lock" {
			continue
		}
		if err := errors.Join(os.Remove("link.csv"), os.Symlink(path, "link.csv")); err != nil {
			t.Fatal(err)
		}
		if _, message := run(2, exportTo+"link.csv"); !strings.Contains(message, "is part of") {
			t.Errorf("%s: %s", path, message)
		}
	}
}

func TestOverwriteReplacesWhatIsInTheWayAndNoMore(t *testing.T) {
	run := inLaboratory(t)
	putFiles(t, someCounts, "counts.csv", "out/notes.csv")
	if err := os.Chmod("counts.csv", 0o444); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{"evaluate p.csv --simulate counts.csv", "counts.csv"},
		{trainTo + "out", "out/config.toml"}, {trainTo + "out --seed 2", "out/config.toml"},
		{tuneTo + "out", "out/best.toml"}, {tuneTo + "out --seed 2", "out/best.toml"},
		{compareTo + "out", "out/runs.csv"}, {compareTo + "out --set run.eval_episodes=3", "out/runs.csv"},
		{shotsTo + "shots", "shots/shots.npy"}, {shotsTo + "shots", "shots/shots.npy"},
		{modelTo + "model", "model/model.json"}, {modelTo + "model --seed 2", "model/model.json"},
	} {
		before := allFiles(t)[c[1]]
		run(0, c[0]+" --overwrite")
		if allFiles(t)[c[1]] == before {
			t.Errorf("%s left %s as it was", c[0], c[1])
		}
	}
	files := allFiles(t)
	if files["out/notes.csv"] != someCounts || files["out/study.db"]+files["out/config.toml"] != "" {
		t.Error("the user's own file is gone, or a part of an earlier output is not")
	}
}

// results returns the files of [allFiles] but for locks, and apart from them the contents of those set aside.
func results(t *testing.T) (files map[string]string, aside []string) {
	t.Helper()
	files = map[string]string{}
	for path, content := range allFiles(t) {
		switch {
		case filepath.Base(path) == ".lock":
		case strings.Contains(path, ".gyrogym-aside"):
			aside = append(aside, content)
		default:
			files[path] = content
		}
	}
	return files, aside
}

// A fullDisk as its standard output fails a command as late as can be.
type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestAFailedOverwriteLosesNothing(t *testing.T) {
	const (
		trainTo = "train --env CartPole-v1 --agent random --steps 100 --out "
		tuneTo  = "tune --env CartPole-v1 --agent random --steps 100 --fresh-seeds 1 --out "
	)
	run := inLaboratory(t)
	for _, c := range [][2]string{
		{trainTo + "run", trainTo + "run --seed 2"},
		{tuneTo + "study", tuneTo + "study --seed 2"},
		{tuneTo + "mixed", compareTo + "mixed"},
		{compareTo + "versus", compareTo + "versus --set run.eval_episodes=3"},
		{compareTo + "other", trainTo + "other"},
		{shotsTo + "shots", shotsTo + "shots"},
		{modelTo + "model", modelTo + "model --seed 2"},
	} {
		run(0, c[0])
		before, earlier := results(t)
		var note strings.Builder
		status := cli.Run(t.Context(), strings.Fields(c[1]+" --overwrite"), nil, fullDisk{}, &note)
		after, aside := results(t)
		if status != 1 || !maps.Equal(before, after) || len(aside) <= len(earlier) {
			t.Errorf("%s: status %d, and the old files or the new are lost: %s", c[1], status, &note)
		}
	}
	run(2, compareTo+"mixed") // the failed comparison has not made the folder its own
	putFiles(t, someCounts, "model/checkpoint/mine.csv")
	before, _ := results(t)
	run(2, modelTo+"model --overwrite")
	if after, _ := results(t); !maps.Equal(before, after) {
		t.Error("a folder of the user's was cleared")
	}
}

func TestAnInterruptedOverwriteKeepsTheOldOutputUntilItIsFinished(t *testing.T) {
	const trainTo = "train --env CartPole-v1 --agent random --steps 100 --out "
	run := inLaboratory(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct{ old, change, resume, file string }{
		{trainTo + "run", " --seed 2", "train --resume run", "run/metrics.csv"},
		{compareTo + "versus", " --set run.eval_episodes=3", compareTo + "versus --set run.eval_episodes=3",
			"versus/runs/random/seed-1/result.json"},
	} {
		run(0, c.old)
		old := allFiles(t)[c.file]
		var note strings.Builder
		for range 2 {
			cli.Run(ctx, strings.Fields(c.old+c.change+" --overwrite"), nil, io.Discard, &note)
		}
		if _, aside := results(t); !slices.Contains(aside, old) || !strings.Contains(note.String(), ".gyrogym-aside") {
			t.Errorf("%s is lost: %s", c.file, &note)
		}
		run(0, c.resume)
		if files, aside := results(t); aside != nil || files[c.file] == old {
			t.Errorf("%s has not replaced %s", c.resume, c.file)
		}
	}
	run(0, shotsTo+"shots")
	before := allFiles(t)
	cli.Run(ctx, strings.Fields(shotsTo+"shots --overwrite"), nil, io.Discard, io.Discard)
	if !maps.Equal(before, allFiles(t)) {
		t.Error("shots, which cannot be resumed, were not put back")
	}
}

func TestAnOutputReplacesItsOwnKind(t *testing.T) {
	run := inLaboratory(t)
	putFiles(t, "", "w.csv")
	putFiles(t, someCounts, "e-data/counts.csv")
	for range 2 {
		run(0, exportTo+"w.csv")
		run(0, exportTo+"w.npz")
		run(0, "evaluate p.csv --simulate counts.csv")
		run(0, "estimate p.csv e-data/counts.csv --report e.html")
	}
}

func TestEveryFileOfAReportIsCheckedBeforeTheWork(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	run := inLaboratory(t)
	putFiles(t, "# sigma_p = 0\n# belt_speed = 1\ntime,phase\n0,0\n0.5,4\n1,0\n1.5,4\n2,0\n", "p.csv")
	run(0, "evaluate p.csv --full-2d --belt plain --report r.html --picture r.png --simulate counts.csv")
	run(0, "estimate p.csv counts.csv --report e.html")
	files := allFiles(t)
	if _, err := png.Decode(strings.NewReader(files["r.png"])); err != nil {
		t.Error(err)
	}
	// Each command gets as far as its missing input only if it accepts its outputs.
	lines := map[byte]string{
		'r': "evaluate none.csv --report r.html --picture r.png", 'e': "estimate none.csv counts.csv --report e.html",
	}
	for _, line := range lines {
		if _, accepted := run(2, line); !strings.Contains(accepted, "none.csv") {
			t.Errorf("%s: %s", line, accepted)
		}
	}
	for path, content := range files {
		if line := lines[path[0]]; line != "" {
			putFiles(t, someCounts, path)
			_, refused := run(2, line)
			putFiles(t, content, path)
			if !strings.Contains(refused, filepath.Base(path)) {
				t.Errorf("%s: %s", path, refused)
			}
		}
	}
}

func TestAnInterruptedCommandLeavesTheOldFile(t *testing.T) {
	run := inLaboratory(t)
	run(0, exportTo+"keep.csv")
	run(0, "evaluate p.csv --simulate counts.csv")
	before := allFiles(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, line := range []string{exportTo + "keep.csv --bits 8", "evaluate p.csv --simulate counts.csv --seed 2"} {
		status := cli.Run(ctx, strings.Fields(line), nil, io.Discard, io.Discard)
		if status != 130 || !maps.Equal(before, allFiles(t)) {
			t.Errorf("%s: status %d, or a file changed", line, status)
		}
	}
}
