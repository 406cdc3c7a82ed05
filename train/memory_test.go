package train_test

import (
	"testing"

	_ "github.com/gyrogym/gyrogym/agents/sac"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func TestMemoryCountsAReplayAsFarAsTheBudgetFillsIt(t *testing.T) {
	const full = 10 * 1e7 * 36 // ten replays, whose rows have nine numbers
	for budget, want := range map[string][2]int64{
		"run.steps": {0, full / 50}, "run.episodes": {0, full / 20}, "run.seconds": {full, 1.1 * full},
	} {
		config, err := train.Resolve("", settings.Values{
			"run.env": "Pendulum-v1", "run.agent": "sac", "agent.replay_size": 1e7, budget: 500,
		})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := train.Memory(config, 10); err != nil || got < want[0] || got > want[1] {
			t.Errorf("%s=500: %d bytes, want them within %d; %v", budget, got, want, err)
		}
	}
}
