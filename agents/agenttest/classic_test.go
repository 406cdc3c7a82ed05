//go:build slow

package agenttest_test

import (
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/settings"
)

func TestTunedTablesSolveTheClassicTasks(t *testing.T) {
	for _, c := range []struct {
		agent, env string
		least      float64
	}{
		{"ddqn", "CartPole-v1", 475}, {"ddqn", "Acrobot-v1", -100},
		{"ppo", "CartPole-v1", 475}, {"ppo", "Acrobot-v1", -100}, {"sac", "Pendulum-v1", -200},
	} {
		t.Run(c.agent+"/"+c.env, func(t *testing.T) {
			t.Parallel()
			var returns []float64
			for seed := 1; seed <= 5; seed++ {
				run, err := newRun("", settings.Values{
					"run.agent": c.agent, "run.env": c.env, "run.seed": seed, "run.steps": 100_000,
				})
				if err != nil {
					t.Fatal(err)
				}
				stopped := run.Train(t.Context(), 1, nil)
				result, err := run.Evaluate(t.Context())
				if stopped != nil || err != nil {
					t.Fatal(stopped, err)
				}
				returns = append(returns, result.MeanReturn)
			}
			t.Logf("mean returns %.1f", returns)
			if slices.Sort(returns); returns[2] < c.least {
				t.Errorf("the median is below %v", c.least)
			}
		})
	}
}
