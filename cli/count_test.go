package cli_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/lab/camera"
)

func TestCountWritesCountsAndAPictureAndSparesMeasurements(t *testing.T) {
	run := inLaboratory(t)
	atoms := [][]float64{{1000, 6000, 3000}, {0, 0, 0}, {2000, 5000, 3000}, {3000, 4000, 3000}}
	view, err := camera.Default().Write(t.Context(), "rehearsal", -1, atoms, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	view.Atoms = 10000
	flags := " " + strings.Join(view.Flags(), " ")
	read := func(name string) string {
		data, _ := os.ReadFile(name)
		return string(data)
	}
	for range 2 {
		out, warnings := run(0, "count rehearsal --out c.csv"+flags)
		if !strings.Contains(out, "3 of 4 simulated") || !strings.Contains(warnings, "[3] of rehearsal has no atoms") {
			t.Error(out, warnings)
		}
	}
	if text := read("c.csv"); !strings.HasPrefix(text, "# simulated = true\n") || strings.Contains(text, "\n1,0,") ||
		!strings.Contains(text, "\nshot,order,count,sigma\n0,-2,") || !strings.HasPrefix(read("c.png"), "\x89PNG") {
		t.Error(text)
	}

	if err := os.Link("rehearsal/shots.npy", "real.npy"); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		out, _ := run(0, "count real.npy --out m.csv --picture c.png --roi 20,20,90,56 --saturation 3 --json"+flags)
		unabsorbed := figureAt(t, out, "unabsorbed")
		if math.Abs(unabsorbed-math.Exp(-3)) > 1e-6 || !strings.Contains(out, `"simulated": false`) {
			t.Error(out)
		}
	}
	measured := read("m.csv")
	for line, want := range map[string]string{
		"count rehearsal --out m.csv" + flags:                             "holds simulated counts",
		"evaluate p.csv --simulate m.csv":                                 "holds simulated counts",
		"count real.npy --out p.csv" + flags:                              "holds counts from measured shots",
		"count rehearsal --out rehearsal/c.csv --overwrite" + flags:       "would be read as one of the shots",
		"count real.npy --out x.csv --saturation 0" + flags:               "give inf",
		"count real.npy --out x.csv --zero 60,48 --first 84,50 --atoms 5": "check the centres",
		"count nothing --out x.csv" + flags:                               "nothing",
		"count real.npy --out x.csv --zero 1 --first 2,2 --atoms 5":       "not a column and a row",
		"twin inspect rehearsal --picture rehearsal/mean.png":             "would be read as one of the shots",
	} {
		if _, message := run(2, line); !strings.Contains(message, want) {
			t.Errorf("%s: %s", line, message)
		}
	}
	if read("m.csv") != measured || !strings.HasPrefix(measured, "# counted_from = real.npy\n") {
		t.Error(measured)
	}
}

func TestTwinInspectDrawsTheMeanAndNamesOutliers(t *testing.T) {
	run := inLaboratory(t)
	run(0, "twin simulate --seed 1 --out shots --shots 20")
	for name, setting := range map[string]string{"empty": "atoms=100", "wide": "peak_width=0.6"} {
		run(0, "twin simulate --seed 2 --shots 1 --out "+name+" --set "+setting)
		if err := os.Link(name+"/shots.npy", "shots/"+name+".npy"); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		out, warnings := run(0, "twin inspect shots --picture mean.png --json")
		want := "gyrogym: the shot empty.npy of shots has no atoms\n" +
			"gyrogym: the shot wide.npy of shots is unlike the others\n"
		if warnings != want || strings.Count(out, `"index"`) != 2 || figureAt(t, out, "frames") != 22 {
			t.Error(out, warnings)
		}
	}
	if _, err := os.Stat("mean.png"); err != nil {
		t.Error(err)
	}
}
