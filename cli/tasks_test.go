package cli_test

import (
	"math"
	"strings"
	"testing"
)

const inRubidium = " --atom Rb87 --wavelength 1064nm"

func near(got, want, share float64) bool { return math.Abs(got/want-1) <= share }

func TestEveryCommandServesEveryTask(t *testing.T) {
	for _, c := range []struct{ env, task, objective string }{
		{"Accel-v0 --set env.sigma_p=0", "acceleration", "fisher"},
		{"Splitter-v0", "splitter", "fidelity"},
		{"Mirror-v0", "mirror", "fidelity"},
	} {
		t.Run(c.task, func(t *testing.T) {
			run := inLaboratory(t)
			out, _ := run(0, "train --agent grape --steps 2000 --out run --json --env "+c.env)
			trained := figureAt(t, out, c.objective)
			for range 2 {
				out, _ = run(0, "export run --sample-rate 2MHz --out w.csv --json"+inRubidium)
				exported := figureAt(t, out, "exported_"+c.objective)
				out, warnings := run(0, "evaluate w.csv --json")
				if !near(exported, trained, 0.05) || !near(figureAt(t, out, c.objective), exported, 1e-6) ||
					!strings.Contains(out, `"task": "`+c.task) || warnings != "" {
					t.Errorf("trained %v and exported %v, which reads as %s%s", trained, exported, out, warnings)
				}
				out, _ = run(0, "compare --agents random,beam --seeds 1 --steps 2000 --out versus --env "+c.env)
				if strings.Contains(out, "Not the same task") || strings.Contains(out, "I_Sagnac") ||
					strings.Contains(out, "two-path") != (c.objective == "fisher") {
					t.Error(out)
				}
				out, _ = run(0, "tune --agent ddqn --trials 1 --fresh-seeds 1 --episodes 1 "+
					"--out study --json --env "+c.env)
				if figureAt(t, out, "best_value") <= 0 {
					t.Error(out)
				}
			}
		})
	}
}

func TestEnvSetsTheTask(t *testing.T) {
	run := inLaboratory(t)
	trained, _ := run(0, "train --env Splitter-v0 --agent grape --steps 2000 --out run --json")
	_, rows, _ := strings.Cut(allFiles(t)["run/best.csv"], "time,phase")
	putFiles(t, "time,phase"+rows, "bare.csv")
	out, _ := run(0, "evaluate bare.csv --env Splitter-v0 --json")
	if figureAt(t, out, "fidelity") != figureAt(t, trained, "fidelity") {
		t.Errorf("trained %s, evaluated %s", trained, out)
	}
	out, warnings := run(0, "evaluate run --env Mirror-v0 --json")
	if !strings.Contains(out, `"task": "mirror"`) ||
		!strings.Contains(warnings, "in place of the protocol's splitter") {
		t.Error(out, warnings)
	}
}

func TestEstimateGivesAnAcceleration(t *testing.T) {
	run := inLaboratory(t)
	run(0, "train --env Accel-v0 --agent random --episodes 1 --set env.sigma_p=0 --out run")
	run(0, "evaluate run --set env.acceleration=0.01m/s2 --atoms 1e10 --simulate counts.csv"+inRubidium)
	out, warnings := run(0, "estimate run counts.csv --range=-0.05m/s2:0.05m/s2 --report e.html --json"+inRubidium)
	// The unit ω_r²/k is 27.49 m/s².
	if !near(figureAt(t, out, "laboratory", "acceleration_m_s2"), 0.01, 0.01) ||
		!near(figureAt(t, out, "acceleration"), 0.01/27.49, 0.01) || strings.Contains(out, "omega") || warnings != "" {
		t.Error(out, warnings)
	}
	for flags, want := range map[string]string{
		"--range=1e-300:2e-300 --json":       "too narrow",
		"--range=0rad/s:1rad/s" + inRubidium: "m/s2",
		"--env Splitter-v0":                  "senses nothing",
	} {
		if _, message := run(2, "estimate run counts.csv "+flags); !strings.Contains(message, want) {
			t.Errorf("%s: %s", flags, message)
		}
	}
	if _, message := run(2, "estimate p.csv counts.csv --range=1e-300:2e-300"); !strings.Contains(message, "narrow") {
		t.Error(message)
	}
}

func TestAGyroscopeThatSensesNothingIsNoError(t *testing.T) {
	for _, setting := range []string{"belt_speed=0", "depth=0"} {
		t.Run(setting, func(t *testing.T) {
			run, flags := inLaboratory(t), " --json --set env."+setting
			const plane = " --env GyroPlaneWave-v0 --steps 1000"
			out, _ := run(0, "evaluate p.csv --simulate counts.csv"+inRubidium+flags)
			if fisher := figureAt(t, out, "fisher"); fisher > 1e-12 {
				t.Errorf("the information is %v", fisher)
			}
			for _, line := range []string{
				"estimate p.csv counts.csv --report e.html", exportTo + "w.csv",
				"train --agent grape --out run" + plane,
				"compare --agents random,beam --seeds 1 --out versus" + plane, tuneTo + "study",
			} {
				if out, warnings := run(0, line+flags); strings.Contains(out+warnings, "NaN") {
					t.Errorf("%s: %s%s", line, out, warnings)
				}
			}
		})
	}
}
