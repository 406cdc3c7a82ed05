package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inFormat1 works in a copy of what commit 48f96ba stored, less the reports and the comparison's checkpoints.
// figures.json has what that commit prints for each command on them.
func inFormat1(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

// runWarned is runJSON for a command that has something to say.
func runWarned(t *testing.T, line string) (object map[string]any, warnings string) {
	t.Helper()
	status, stdout, stderr := run(t, line+" --json")
	if err := json.Unmarshal([]byte(stdout), &object); status != 0 || err != nil {
		t.Fatalf("%s: status %d, %v\n%s%s", line, status, err, stdout, stderr)
	}
	return object, stderr
}

// agrees allows for the rounding of another processor.
func agrees(got any, want float64) bool {
	x, ok := got.(float64)
	return ok && math.Abs(x-want) <= 1e-3*math.Abs(want)
}

func TestRunsOfFormat1GiveTheirFigures(t *testing.T) {
	var figures map[string]map[string]float64
	if err := json.Unmarshal([]byte(read("testdata/format1/figures.json")), &figures); err != nil {
		t.Fatal(err)
	}
	for line, wanted := range figures {
		t.Run(line, func(t *testing.T) {
			inFormat1(t)
			got, warnings := runWarned(t, line)
			for key, want := range wanted {
				if !agrees(got[key], want) {
					t.Errorf("%s is %v, not %v", key, got[key], want)
				}
			}
			if strings.Contains(line, "learner") && warnings != "" {
				t.Errorf("it says %q", warnings)
			}
		})
	}
}

func TestAComparisonOfFormat1IsReusedAndExtended(t *testing.T) {
	inFormat1(t)
	const line = "compare --env GyroPlaneWave-v0 --agents ddqn,ppo,beam --steps 300 --set agent.hidden=4 " +
		"--set agent.horizon=8 --out comparison --seeds "
	// Its baseline is made wrong, as the present one must take its place.
	record := filepath.Join("comparison", "runs", "ddqn", "seed-1", "result.json")
	wrong := strings.Replace(read(record), `"two_path":`, `"two_path":9`, 1)
	if err := os.WriteFile(record, []byte(wrong), 0o644); err != nil {
		t.Fatal(err)
	}
	baseline := runJSON(t, "evaluate planner")["two_path_fisher"].(float64)

	result, warnings := runWarned(t, line+"2")
	rows := result["agents"].([]any)
	for i, wanted := range []map[string]float64{
		{"best": 3.377203, "final": 0.07284167, "steps": 300, "two_path": baseline},
		{"final": 1.232993, "steps": 320},
		{"best": 19.31785, "final": 19.31785, "steps": 6579, "two_path": baseline},
	} {
		for key, want := range wanted {
			if got := rows[i].(map[string]any)[key]; !agrees(got, want) {
				t.Errorf("row %d: %s is %v, not %v", i, key, got, want)
			}
		}
	}
	best := rows[1].(map[string]any)["best"]
	if best != nil || !strings.Contains(warnings, "reused for ddqn, ppo, beam") {
		t.Errorf("ppo, which ended no episode, has the best episode %v; it says %q", best, warnings)
	}
	result, _ = runWarned(t, line+"3")
	if ddqn := result["agents"].([]any)[0].(map[string]any); ddqn["best_low"] == nil {
		t.Errorf("three seeds gave %v", ddqn)
	}
	if !strings.Contains(read("comparison/report.html"), "2 of the 3 runs of beam passed the budget") {
		t.Error("the report does not say who passed the budget")
	}
}

func TestASecondComparisonTakesAFolderOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	const first = "runs/compare-Toy-v0-5_steps"
	for _, c := range [][2]string{
		{"toy", first},
		{"random --set env.target=0", first + "-2"},
		{"toy --set env.target=0", first + "-3"},
		{"toy,random", first},
		{"random --set env.target=0", first + "-2"},
	} {
		out := runJSON(t, "compare --env Toy-v0 --steps 5 --seeds 1 --agents "+c[0])["out"]
		if out != filepath.FromSlash(c[1]) {
			t.Errorf("%s went to %v, not %s", c[0], out, c[1])
		}
	}
}

func TestTrainSaysThatNoEpisodeEnded(t *testing.T) {
	dir := t.TempDir()
	result := runJSON(t, "train --env Toy-v0 --agent toy --steps 4", "--out", dir)
	_, text, _ := run(t, "train --resume", dir)
	if result["best_score"] != nil || result["final_score"] == nil || !strings.Contains(text, "no best episode") {
		t.Errorf("got %v, and\n%s", result, text)
	}
}

func TestARunNeedsNoFileOutsideItsFolder(t *testing.T) {
	inFormat1(t)
	const start = "a,=1+1.csv"
	const flags = " --env GyroPlaneWave-v0 --set agent.start=" + start + " --steps "
	write := func(from string) {
		if err := os.WriteFile(start, []byte(read(from, "best.csv")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("planner")
	runJSON(t, "train --agent grape --out broken"+flags+"5000")
	runJSON(t, "train --agent grape --out whole"+flags+"9000")
	runJSON(t, "compare --agents grape --seeds 1 --out versus"+flags+"5000")
	write("learner")
	status, _, stderr := run(t, "compare --agents grape --seeds 1 --out versus"+flags+"5000")
	if status != 2 || !strings.Contains(stderr, "has changed") {
		t.Errorf("a changed start gave status %d, %s", status, stderr)
	}

	t.Chdir("learner")
	runWarned(t, "train --resume ../broken --steps 9000")
	runJSON(t, "train --params ../broken/config.toml --out ../again")
	runJSON(t, "evaluate ../broken")
	want := read("../whole/best.csv")
	if read("../broken/best.csv") != want || read("../again/best.csv") != want {
		t.Error("the protocols differ")
	}
	if !strings.Contains(want, "--set 'agent.start=a,''=1+1.csv' --seed") {
		t.Errorf("the command is broken in\n%.900s", want)
	}
}
