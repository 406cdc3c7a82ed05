package cli_test

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestTwinFromRawFramesToNewtons(t *testing.T) {
	run := inLaboratory(t)
	for name, flags := range map[string]string{
		"free": "--shots 120", "cal": "--shots 40 --force 4e-26N", "test": "--shots 30",
		"down": "--shots 30 --force -4e-26",
	} {
		run(0, "twin simulate --set size=80 --set raw_frames=true --seed "+strconv.Itoa(len(name)+len(flags))+
			" --out "+name+" "+flags)
	}
	if out, _ := run(0, "twin inspect free --json"); figureAt(t, out, "frames") != 360 ||
		figureAt(t, out, "cols") != 80 {
		t.Errorf("inspect printed %s", out)
	}
	out, warnings := run(0, "twin train free --frames atoms,light,dark --roi 8,4,64,72 "+
		"--steps 2 --set width=16 --out model --json")
	if figureAt(t, out, "held_out") != 12 || figureAt(t, out, "gan", "steps") != 2 ||
		!strings.Contains(warnings, "collapsed") {
		t.Errorf("train printed %s and %s", out, warnings)
	}
	if out, warnings := run(0, "twin score model test"); !strings.HasPrefix(out,
		"shot,com,com_smoothed,peaks,gan,pca\n") || !strings.Contains(warnings, "calibrate") {
		t.Errorf("before a calibration, score printed %.50s and %s", out, warnings)
	}
	run(0, "twin calibrate model cal --force 4e-26")

	out, _ = run(0, "twin score model down")
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(rows) != 31 || rows[0][6] != "matched" || rows[30][0] != "shots.npy[87]" {
		t.Fatal(out, err)
	}
	if force, _ := strconv.ParseFloat(rows[1][6], 64); math.Abs(force+4e-26) > 1e-26 {
		t.Errorf("matched read %g N", force)
	}
	out, _ = run(0, "twin sensitivity --cycle 38s --report force.html -- model test -4e-26=down")
	page, err := os.ReadFile("force.html")
	if err != nil || !strings.Contains(out, "simulated") || !strings.Contains(string(page), "Residual of the GAN") {
		t.Error(out, err)
	}

	for line, want := range map[string]string{
		"twin sensitivity model free 4e-26=down --cycle 38s":            "used for training",
		"twin sensitivity model test 4e-26=cal --cycle 38s":             "used for calibration",
		"twin sensitivity model test down --cycle 38s":                  "NEWTONS=SHOTS",
		"twin sensitivity model test 1=down --cycle 0s":                 "--cycle",
		"twin calibrate nothing cal --force 1":                          "not the folder",
		"twin score model p.csv":                                        "p.csv",
		"twin train free --out other":                                   "--frames",
		"twin train free --frames atoms,light,dark --out model":         "holds a model already",
		"twin train free --out other --detectors gna":                   `"gan"`,
		"twin train --resume model test":                                "not its shots",
		"twin train free --out other --detectors pca --steps 5":         "steps is a setting of gan",
		"twin train free --out other --detectors pca --set focus=1":     "focus is a setting",
		"twin train free --out other --epochs 5 --set steps=9":          "both budgets",
		"twin train free --out other --seed 5 --set seed=9":             "same setting",
		"twin sensitivity model test 1=down --cycle 1s --push-time 1ms": "goes with --report",
		"twin train --resume model --steps 5":                           "takes no others",
		"twin simulate --out free":                                      "holds simulated shots already",
		"twin simulate --out other --shots 100001":                      "limits",
	} {
		if _, message := run(2, line); !strings.Contains(message, want) {
			t.Errorf("%s: %s", line, message)
		}
	}
}

func TestTwinMarksAnEmptyShotAndNamesACopy(t *testing.T) {
	run := inLaboratory(t)
	for i, flags := range []string{"--shots 40", "--shots 1", "--shots 1 --set atoms=100"} {
		run(0, "twin simulate --seed "+strconv.Itoa(i)+" --out "+strconv.Itoa(i)+" "+flags)
	}
	for name, from := range map[string]string{"a;=1+1.npy": "1", "b.npy": "2", "copy.npy": "1"} {
		if err := os.Link(from+"/shots.npy", "0/"+name); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{"twin train 0 --detectors com --out model --json", "twin score model 0"} {
		_, warnings := run(0, line)
		if !strings.Contains(warnings, "b.npy of 0 has no atoms") ||
			!strings.Contains(warnings, "copy.npy of 0 repeats a;") {
			t.Errorf("%s: %s", line, warnings)
		}
	}
	out, _ := run(0, "twin score model 0")
	if !strings.HasPrefix(out, "shot,com\na;'=1+1.npy,") || !strings.Contains(out, "\nb.npy,NaN\n") {
		t.Error(out)
	}
	if out, _ := run(0, "twin score model 0 --json"); strings.Count(out, "null") != 1 {
		t.Error(out)
	}
}
