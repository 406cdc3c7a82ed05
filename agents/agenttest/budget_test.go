package agenttest_test

import (
	"context"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func trained(t interface{ Fatal(...any) }, values settings.Values) *train.Run {
	run, err := newRun("", settings.Values{"run.env": "GyroPlaneWave-v0"}.With("", values))
	if err != nil {
		t.Fatal(err)
	}
	if err := run.Train(context.Background(), 1, nil); err != nil {
		t.Fatal(err)
	}
	return run
}

func TestNoAgentPassesItsBudget(t *testing.T) {
	// Planners are cheap by the step, and their rounds are long.
	most := map[string]int{"beam": 60_000, "grape": 20_000}
	for _, name := range agents.Names() {
		t.Run(name, func(t *testing.T) {
			property.Check(t, func(t *rapid.T) {
				steps := rapid.IntRange(1, max(100, most[name])).Draw(t, "steps")
				values := settings.Values{"run.agent": name, "run.steps": steps}
				if most[name] > 0 {
					values["env.duration"], values["env.steps"] = 10, rapid.IntRange(30, 60).Draw(t, "clock")
				}
				switch name {
				case "beam":
					values["agent.width"] = rapid.IntRange(1, 100).Draw(t, "width")
					values["agent.window_width"] = rapid.IntRange(1, 10).Draw(t, "window width")
				case "grape":
					values["agent.iterations"] = rapid.IntRange(1, 200).Draw(t, "iterations")
				case "ppo":
					values["agent.envs"] = rapid.IntRange(1, 9).Draw(t, "envs")
				}
				// What is left over is too little for a planner's least round.
				if run := trained(t, values); run.Steps() > steps || steps-run.Steps() > 7*60 {
					t.Fatalf("it took %d steps", run.Steps())
				}
			})
		})
	}
}

func TestNoAgentPassesABudgetInEpisodes(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		episodes := rapid.IntRange(1, 12).Draw(t, "episodes")
		run := trained(t, settings.Values{
			"run.agent": "ppo", "run.episodes": episodes, "agent.envs": rapid.IntRange(1, 9).Draw(t, "envs"),
			"env.duration": 10, "env.steps": 5,
		})
		if got := len(run.Episodes()); got != episodes {
			t.Fatalf("it played %d episodes", got)
		}
	})
}

func TestPlannersBeatChanceOnABudgetTooSmallForARound(t *testing.T) {
	// Their first rounds take over 50,000 steps.
	for agent, values := range map[string]settings.Values{
		"beam":  {"run.steps": 10_000, "env.control": "discrete"},
		"grape": {"run.steps": 40_000, "env.control": "continuous"},
	} {
		best := func(agent string) float64 {
			values["run.agent"] = agent
			episodes := trained(t, values).Episodes()
			return episodes[len(episodes)-1].Best
		}
		if got, chance := best(agent), best("random"); got < 1.5*chance {
			t.Errorf("%s reached %v, and random %v", agent, got, chance)
		}
	}
}
