package cli_test

import (
	"strings"
	"testing"
)

const onPole = " --env CartPole-v1 --steps 20"

func TestASettingWithoutEffectIsRefused(t *testing.T) {
	run := inLaboratory(t)
	putFiles(t, "[agent]\nmomentum = 0.9\n", "mine.toml")
	putFiles(t, "[agent]\nmomentum = { linear = [0, 0.9] }\n", "space.toml")
	const momentum = "agent.momentum has no effect while agent.optimizer is adam"
	for line, want := range map[string]string{
		"train --set agent.momentum=0.5":                                       momentum,
		"train --params mine.toml":                                             "mine.toml: " + momentum,
		"tune --set agent.momentum=0.9":                                        momentum,
		"tune --space space.toml":                                              "space.toml: " + momentum,
		"compare --agents ddqn,ppo --set agent.momentum=0.9" + onPole:          momentum,
		"compare --agents ddqn:mine.toml" + onPole:                             "mine.toml: " + momentum,
		"train --set agent.priority_beta=1":                                    "agent.prioritized is false",
		"train --set agent.imitate=0 --set agent.imitate_weight=1":             "agent.imitate is 0",
		"train --agent ppo --set agent.spread=2":                               "env.control is discrete",
		"train --agent ppo --set agent.spread=2" + onPole:                      "run.env is CartPole-v1",
		"train --agent es --set agent.hidden=8":                                "agent.policy is actions",
		"train --agent es --set agent.update=lbfgs --set agent.pairs=3":        "agent.update is lbfgs",
		"train --agent beam --set agent.patience=0 --set agent.window_width=9": "agent.patience is 0",
		"train --agent grape --env Mirror-v0 --set agent.quantum=0.1":          "run.env is Mirror-v0",
		"train --agent grape --env GyroPlaneWave-v0 --set agent.narrow=.5":     "env.sigma_p is 0",
		"train --set env.cases=5":                                              "is 0 and env.depth_error is 0",
		"train --set run.curriculum_share=0.3" + onPole:                        "run.curriculum is not set",
		"evaluate p.csv --set env.resolution=0.1 --set env.readout=orders":     "env.resolution is 0.1",
	} {
		if _, message := run(2, line); !strings.Contains(message, want) {
			t.Errorf("%s: %s", line, message)
		}
	}
}

func TestASettingThatMayHaveAnEffectIsAccepted(t *testing.T) {
	run := inLaboratory(t)
	putFiles(t, "[agent]\noptimizer = 'sgd'\nmomentum = 0.9\n", "mine.toml")
	putFiles(t, "[agent]\noptimizer = { choice = ['adam', 'sgd'] }\n", "space.toml")
	const search = " --trials 1 --fresh-seeds 1" + onPole
	for _, line := range []string{
		"train --params mine.toml --set agent.optimizer=adam --out run" + onPole,
		"train --params run/config.toml",
		"tune --space space.toml --set agent.momentum=0.9" + search,
		"compare --agents ddqn,ddqn:mine.toml --set agent.momentum=0.8 --seeds 1" + onPole,
		"train --agent random --env Splitter-v0 --steps 1 --set env.over=worst --set run.curriculum=depth_error=0.1",
		// What is stored goes on, as it must if an earlier release has accepted the setting.
		"tune --params run/config.toml --out study" + search,
		"tune --params run/config.toml --out study --set agent.momentum=0.9" + search,
		"compare --agents ddqn:run/config.toml --seeds 1 --out versus --steps 20",
		"compare --agents ddqn:run/config.toml --seeds 1 --out versus --steps 20 --set agent.momentum=0.9",
	} {
		run(0, line)
	}
	if report := allFiles(t)["run/report.html"]; report == "" || strings.Contains(report, "--set agent.momentum") {
		t.Error("the report's command would be refused")
	}
}
