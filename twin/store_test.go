package twin

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/gyrogym/gyrogym/twin/shots"
	"github.com/gyrogym/gyrogym/twin/tof"
)

func savedShots(t *testing.T, seed uint64) *shots.Set {
	dir := t.TempDir()
	must(0, must(tof.New(tof.Default(), 0, seed)).Write(t.Context(), dir, 40, nil))
	return must(shots.Load(t.Context(), dir, shots.Preparation{}))
}

func TestAResumedTrainingEndsAsAnUnbrokenOneOnAnyNumberOfCores(t *testing.T) {
	set, s, whole, broken := savedShots(t, 1), tinySettings(8), t.TempDir(), t.TempDir()
	m := must(TrainInto(t.Context(), whole, set, s, nil))

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := TrainInto(ctx, broken, set, s, func(done float64, _ string) {
		if done >= 0.5 {
			interrupt()
		}
	})
	if !errors.Is(err, context.Canceled) || !Unfinished(broken) {
		t.Fatal(err)
	}
	_, err = Open(broken)
	wantRefusal(t, err, "--resume")
	_, err = TrainInto(t.Context(), broken, set, s, nil)
	wantRefusal(t, err, "--resume")
	_, err = Resume(t.Context(), broken, savedShots(t, 2).Path, nil)
	wantRefusal(t, err, "not the shots")

	runtime.GOMAXPROCS(1)
	must(Resume(t.Context(), broken, "", func(done float64, _ string) {
		if done > 0 && done <= 0.5 {
			t.Errorf("the training went back to %g", done)
		}
	}))
	for _, entry := range must(os.ReadDir(broken)) {
		name := entry.Name()
		if !bytes.Equal(must(os.ReadFile(filepath.Join(whole, name))), must(os.ReadFile(filepath.Join(broken, name)))) {
			t.Errorf("%s differs", name)
		}
	}
	if !reflect.DeepEqual(must(m.Score(t.Context(), set)), must(must(Open(broken)).Score(t.Context(), set))) {
		t.Error("the opened model scores otherwise")
	}
	_, err = TrainInto(t.Context(), whole, set, s, nil)
	wantRefusal(t, err, "holds a model already")
}

func formatOne(t testing.TB) string {
	archive, dir := must(zip.OpenReader("testdata/format1.zip")), t.TempDir()
	must(0, errors.Join(os.CopyFS(dir, archive), archive.Close()))
	return dir
}

// The archive holds a small model with its numbers coarsely rounded. NumPy gave the scores from its files,
// and the release that wrote format 1 those of COMSmoothed and Peaks.
func TestFormatOneKeepsItsScores(t *testing.T) {
	scores := must(must(Open(formatOne(t))).Score(t.Context(), setOf(blob(30, 33, 4))))
	for detector, want := range map[string]float64{
		COM: 1.88021, COMSmoothed: 1.48726, Peaks: -2.36417,
		GAN: 169.06, PCA: 6.63317, Matched: -2.35045e-26, PCAFocused: 165.788,
	} {
		if got := scores[detector][0]; !(math.Abs(got/want-1) < 1e-4) {
			t.Errorf("%s is %g, want %g", detector, got, want)
		}
	}
}

func TestADamagedModelIsRefused(t *testing.T) {
	dir := formatOne(t)
	path := filepath.Join(dir, modelFile)
	good := must(os.ReadFile(path))
	for _, c := range [][3]string{
		{`"format":1`, `"format":2`, "format is 2"},
		{`"linear":`, `"other":`, "missing"},
		{`"mean":[`, `"mean":[1,`, "4096 pixels"},
		{`"width":16`, `"width":1000000`, "width"},
		{`"width":16`, `"width":32`, networksFile},
		{`"blur":`, `"blur":-`, "out of range"},
		{`]}`, `]`, "damaged"},
	} {
		must(0, os.WriteFile(path, bytes.Replace(good, []byte(c[0]), []byte(c[1]), 1), 0o600))
		_, err := Open(dir)
		wantRefusal(t, err, c[2])
	}
	_, err := Open(t.TempDir())
	wantRefusal(t, err, "not the folder")
}
