package cli_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

const planeWaveApparatus = `[env]
atom = "Rb87"
wavelength = "1064nm"
cycle = "20s"
atoms = 40000
omega = "2.54822rad/s"
`

func TestAnApparatusComesBetweenTheNotesAndTheFlags(t *testing.T) {
	run := inLaboratory(t)
	putFiles(t, planeWaveApparatus+"duration = \"10ms\"\nrate = 8\n", "lab.toml")
	out, warnings := run(0, "evaluate p.csv --apparatus lab.toml")
	for _, want := range []string{"Ω₀ = 2.548 rad/s", "rad/s/√Hz for 40000 atoms every 20 s", "times the Earth's rate",
		"keeps its duration of 31.25", "lab.toml do not apply here: rate\n"} {
		if !strings.Contains(out+warnings, want) {
			t.Errorf("no %q in %s%s", want, out, warnings)
		}
	}
	out, _ = run(0, "evaluate p.csv --apparatus lab.toml --omega 0 --cycle 2s --atoms 100 --wavelength 532nm --json")
	if !near(figureAt(t, out, "fisher"), 53.7944, 0.005) || figureAt(t, out, "laboratory", "cycle_s") != 2 ||
		figureAt(t, out, "laboratory", "atoms") != 100 || figureAt(t, out, "laboratory", "wavelength_m") != 532e-9 {
		t.Error(out)
	}
	putFiles(t, planeWaveApparatus+"duration = \"2.4527ms\"\n", "lab.toml")
	if _, warnings := run(0, "evaluate p.csv --apparatus lab.toml"); strings.Contains(warnings, "duration") {
		t.Error(warnings)
	}
	run(2, "evaluate p.csv --apparatus lab.toml --simulate lab.toml --overwrite")
}

func TestARunKeepsItsApparatus(t *testing.T) {
	run := inLaboratory(t)
	putFiles(t, planeWaveApparatus+"depth = 9\n", "lab.toml")
	putFiles(t, "[run]\nenv = \"GyroPlaneWave-v0\"\n[env]\natoms = 5\nomega_range = \"0rad/s\"\n", "mine.toml")
	trained, _ := run(0,
		"train --params mine.toml --agent random --episodes 1 --apparatus lab.toml --set env.depth=10 --out a --json")
	run(2, "train --resume a --apparatus lab.toml")
	if err := os.Remove("lab.toml"); err != nil {
		t.Fatal(err)
	}
	evaluated, _ := run(0, "evaluate a --json")
	for _, out := range []string{trained, evaluated} {
		if figureAt(t, out, "laboratory", "cycle_s") != 20 || figureAt(t, out, "laboratory", "atoms") != 40000 {
			t.Error(out)
		}
	}
	run(0, "export a --sample-rate 1MHz --out w.csv")

	best := allFiles(t)["a/best.csv"]
	_, command, _ := strings.Cut(best, "# command = gyrogym ")
	command, _, _ = strings.Cut(command, "\n")
	run(0, command+" --out b")
	if again := allFiles(t)["b/best.csv"]; again != best || !strings.Contains(best, "# depth = 10\n") {
		t.Errorf("%s gives\n%.700s\nin place of\n%.700s", command, again, best)
	}
}

func TestTheAdviceBeatsTwoPath(t *testing.T) {
	run := inLaboratory(t)
	putFiles(t, "# sigma_p = 0\ntime,phase\n0,0\n1,1\n31.25,1\n", "poor.csv")
	if out, _ := run(0, "evaluate poor.csv"); !strings.Contains(out, "worse than two-path") {
		t.Error(out)
	}
	var advice struct {
		Command string `json:"next_command"`
	}
	out, _ := run(0, "evaluate poor.csv --json")
	if err := json.Unmarshal([]byte(out), &advice); err != nil {
		t.Fatal(err)
	}
	command, _, _ := strings.Cut(strings.TrimPrefix(advice.Command, "gyrogym "), " --steps")
	out, _ = run(0, command+" --steps 5e4 --out next --json")
	if figureAt(t, out, "fisher_ratio") < 1 || strings.Contains(out, "next_command") {
		t.Errorf("%s: %s", advice.Command, out)
	}
}

func TestACycleInAnOlderFileIsTheUsersOwnNote(t *testing.T) {
	run := inLaboratory(t)
	for notes, want := range map[string]float64{
		"# cycle = 17\n": 1, "# cycle = 17s\n": 17, "# format_version = 1\n# cycle = 17s\n": 1,
	} {
		putFiles(t, notes+allFiles(t)["p.csv"], "q.csv")
		out, _ := run(0, "evaluate q.csv --atom Rb87 --wavelength 1064nm --json")
		if got := figureAt(t, out, "laboratory", "cycle_s"); got != want {
			t.Errorf("%q gives a cycle of %v", notes, got)
		}
	}
}
