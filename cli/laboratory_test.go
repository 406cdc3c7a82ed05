package cli_test

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/cli"
)

// inLaboratory makes a working folder with a plane-wave protocol, p.csv, and returns a way to run commands there.
func inLaboratory(t *testing.T) func(status int, line string) (out, warnings string) {
	protocol, err := os.ReadFile("../task/testdata/searched-plane-wave.csv")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("p.csv", append([]byte("# sigma_p = 0\n"), protocol...), 0o600); err != nil {
		t.Fatal(err)
	}
	return func(status int, line string) (string, string) {
		t.Helper()
		var out, warnings strings.Builder
		if got := cli.Run(context.Background(), strings.Fields(line), nil, &out, &warnings); got != status {
			t.Fatalf("%s: status %d: %s", line, got, &warnings)
		}
		return out.String(), warnings.String()
	}
}

// figureAt returns the number at a path of keys in a JSON object.
func figureAt(t *testing.T, text string, keys ...string) float64 {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	figure, ok := value.(float64)
	if !ok {
		t.Fatalf("no number at %v in %s", keys, text)
	}
	return figure
}

func TestEvaluateUsesTheFilesPhysicsAndSaysWhatFlagsChange(t *testing.T) {
	run := inLaboratory(t)
	for flags, want := range map[string][2]float64{
		"": {53.7944, 0.040253}, "--omega 2e-4": {24.5452, 0.043714},
		"--omega 2.54822rad/s" + inRubidium: {24.5452, 0.043714},
	} {
		out, warnings := run(0, "evaluate p.csv --json "+flags)
		if math.Abs(figureAt(t, out, "fisher")/want[0]-1) > 0.005 ||
			math.Abs(figureAt(t, out, "populations", "0")-want[1]) > 1e-4 ||
			figureAt(t, out, "two_path_fisher") < 1 || strings.Contains(warnings, "using env.omega") != (flags != "") {
			t.Errorf("%s: %s%s", flags, out, warnings)
		}
	}
}

func TestFromAProtocolToAnEstimate(t *testing.T) {
	run := inLaboratory(t)
	out, _ := run(0, "export p.csv --atom Rb87 --wavelength 1064nm --sample-rate 1MHz --out w.npz --json")
	exported := figureAt(t, out, "exported_fisher")
	out, _ = run(0, "evaluate w.npz --json")
	if math.Abs(figureAt(t, out, "fisher")/exported-1) > 1e-6 ||
		math.Abs(figureAt(t, out, "laboratory", "recoil_hz")-2027.8) > 0.05 {
		t.Errorf("%v was exported, but it reads back as %s", exported, out)
	}
	run(0, "evaluate w.npz --omega -0.2rad/s --atoms 1e6 --simulate counts.csv")
	out, warnings := run(0, "estimate w.npz counts.csv --range -1rad/s:1rad/s --report e.html --json")
	if math.Abs(figureAt(t, out, "laboratory", "omega_rad_s")+0.2) > 1e-3 || warnings != "" {
		t.Errorf("%s%s", out, warnings)
	}
}

func TestTheControlIsRecordedNotGuessed(t *testing.T) {
	run := inLaboratory(t)
	run(0, "export p.csv --atom Rb87 --wavelength 1064nm --sample-rate 200kHz --out w.csv")
	if out, _ := run(0, "evaluate w.csv"); !strings.Contains(out, "I_Sagnac; three actions; depth") {
		t.Error(out)
	}
	text, _ := os.ReadFile("w.csv")
	if err := os.WriteFile("bare.csv", []byte(strings.Replace(string(text), "# control", "#", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, _ := run(0, "evaluate bare.csv"); !strings.Contains(out, "I_Sagnac; depth") {
		t.Error(out)
	}
}

func TestEvaluateReadsARunFolder(t *testing.T) {
	run := inLaboratory(t)
	trained, _ := run(0, "train --env GyroPlaneWave-v0 --agent ddqn --episodes 2 --out gyro --json")
	if out, _ := run(0, "evaluate gyro --json"); figureAt(t, out, "fisher") != figureAt(t, trained, "fisher") ||
		figureAt(t, out, "mean_return") != figureAt(t, trained, "mean_return") {
		t.Errorf("trained %s, evaluated %s", trained, out)
	}
	run(2, "evaluate gyro --report gyro/report.html")
	trained, _ = run(0, "train --env CartPole-v1 --agent ddqn --episodes 2 --out pole --json")
	out, _ := run(0, "evaluate pole --json")
	if figureAt(t, out, "mean_return") != figureAt(t, trained, "mean_return") {
		t.Errorf("trained %s, evaluated %s", trained, out)
	}
	run(2, "evaluate pole --full-2d")
}

func TestTheReportHasItsData(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	out, _ := inLaboratory(t)(0, "evaluate p.csv --full-2d --belt plain --report r.html --picture r.png --json")
	html, _ := os.ReadFile("r.html")
	tables, _ := filepath.Glob("r-data/*.csv")
	if plots := strings.Count(string(html), "<svg"); plots < 20 || plots != len(tables) ||
		strings.Contains(string(html), `src="http`) {
		t.Errorf("%d plots, and the tables %v", plots, tables)
	}
	for _, table := range tables {
		if !page.StudyFiles.MatchString(filepath.Base(table)) {
			t.Errorf("%s would not be checked before the work", table)
		}
	}
	if fellOff := figureAt(t, out, "full_2d", "fell_off"); math.Abs(fellOff-0.25) > 0.01 {
		t.Errorf("%v fell off the belt", fellOff)
	}
}

func TestLaboratoryCommandsRefuseBadInput(t *testing.T) {
	run := inLaboratory(t)
	const units = " --atom Rb87 --wavelength 1064nm"
	for line, want := range map[string]string{
		"evaluate none.csv":                                       "none.csv",
		"evaluate .":                                              "best.csv",
		"evaluate p.csv --set env.depht=3":                        `did you mean "env.depth"`,
		"evaluate p.csv --set depth=3":                            `did you mean "env.depth"`,
		"evaluate p.csv --set env.duration=20":                    "finished one",
		"evaluate p.csv --omega NaN":                              "env.omega",
		"evaluate p.csv --omega 1rad/s":                           "--atom",
		"evaluate p.csv --set env.belt_speed=50":                  "too short for the belt",
		"evaluate p.csv --atom Rb87":                              "wavelength",
		"evaluate p.csv --atom Rb87 --wavelength 1064":            "wavelength",
		"evaluate p.csv --env CartPole-v1":                        "not a shaken lattice",
		"evaluate p.csv --report p.csv":                           "must end in .html",
		"evaluate p.csv --report no/r.html":                       "no folder",
		"evaluate p.csv --simulate p.csv":                         "destroy",
		"export p.csv --out w.csv":                                "--atom",
		"export p.csv --out ./p.csv" + units:                      "destroy",
		"export p.csv --out w.csv --sample-rate 50GHz" + units:    "2000000",
		"export p.csv --out w.csv --bits 99" + units:              "bits",
		"estimate p.csv p.csv --set env.readout=orders":           "env.readout has no bearing",
		"estimate p.csv p.csv --omega 0.1 --range 0:1":            "no bearing beside --range",
		"train --set env.over=worst":                              "env.over has no effect",
		"evaluate p.csv --set env.over=worst":                     "env.over has no effect",
		"evaluate p.csv --env Mirror-v0 --set env.belt_cycles=2":  "no effect",
		"evaluate p.csv --env Mirror-v0 --belt-depth 5":           "no belt",
		"evaluate p.csv --env Mirror-v0 --omega 1e-4":             "only through the belt",
		"evaluate p.csv --env Mirror-v0 --set env.readout=orders": "env.readout",
		"evaluate p.csv --env Mirror-v0 --atoms 100" + units:      "--atoms is for",
		"evaluate p.csv --env Accel-v0 --full-2d":                 "needs a gyroscope",
		"evaluate p.csv --set agent.gamma=1":                      "only env.*",
		"evaluate p.csv --atoms 100":                              "--atoms is for",
		"evaluate p.csv --cycle 2s":                               "cycle is for",
		"evaluate p.csv --seed 2":                                 "needs --simulate",
		"evaluate p.csv --finer":                                  "need --full-2d",
		"estimate p.csv p.csv":                                    "no header",
		"estimate p.csv p.csv --range 1e-4:0":                     "does not rise",
		"estimate p.csv p.csv --range -1:1rad/s" + units:          "both ends",
	} {
		if _, message := run(2, line); !strings.Contains(message, want) {
			t.Errorf("%s: %s", line, message)
		}
	}
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("refused commands left %v", files)
	}
}
