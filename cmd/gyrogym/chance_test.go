package main

import (
	"strings"
	"testing"
)

func TestARunWithChanceIsRankedAndEvaluatedByItsPolicy(t *testing.T) {
	t.Chdir(t.TempDir())
	const task = " --env GyroDrawn-v0 --steps 1000 --set agent.hidden=4"
	trained := runJSON(t, "train --agent ddqn --out run"+task)
	final := trained["final_score"].(float64)
	fixed := runJSON(t, "evaluate", "run/final.csv")["fisher"]
	if trained["best_score"] != final || fixed == nil || trained["best_fixed_score"].(float64) < 50 {
		t.Errorf("train gave %v", trained)
	}
	for range 2 {
		got := runJSON(t, "evaluate run --report policy.html --at-depth 10.5 --save deep.csv")
		saved := runJSON(t, "evaluate deep.csv")
		if got["policy_score"] != final || got["score_at_depth"] != saved["fisher"] {
			t.Errorf("evaluate gave %v, and the saved protocol has %v", got, saved["fisher"])
		}
	}
	if rows := strings.Count(read("policy-data/score-against-depth.csv"), "\npolicy,"); rows != 64 {
		t.Errorf("the plot has %d draws", rows)
	}
	if other := runJSON(t, "evaluate run --set env.depth_error=0.2"); other["best_fixed_score"] != nil {
		t.Errorf("other settings have the record's score: %v", other)
	}
	row := runJSON(t, "compare --agents ddqn --seeds 1 --out versus"+task)["agents"].([]any)[0].(map[string]any)
	if row["best"] != final || row["final"] != final {
		t.Errorf("compare gave %v, not %v", row, final)
	}
	for _, line := range []string{
		"evaluate run --at-depth 12", "evaluate run --save run/best.csv", "evaluate deep.csv --save x.csv",
		"evaluate run --full-2d",
	} {
		if status, _, stderr := run(t, line); status != 2 {
			t.Errorf("%s: status %d, %s", line, status, stderr)
		}
	}
}

func TestAComparisonTrainsACurriculumAgainForALargerBudget(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "compare --env Toy-v0 --agents toy --seeds 1 --set run.curriculum=target=0 --out "
	runJSON(t, line+"raised --steps 20")
	_, warnings := runWarned(t, line+"raised --steps 100")
	runJSON(t, line+"whole --steps 100")
	const metrics = "runs/toy/seed-1/metrics.csv"
	if read("raised", metrics) != read("whole", metrics) || read("raised/earlier/1", metrics) == "" {
		t.Errorf("it says %q, and has\n%s", warnings, read("raised", metrics))
	}
}
