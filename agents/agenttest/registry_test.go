package agenttest_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	_ "github.com/gyrogym/gyrogym/cli" // registers everything that is built in
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func TestRegistry(t *testing.T) {
	for _, name := range agents.Names() {
		t.Run(name, func(t *testing.T) {
			if name == "es" { // its default policy, a list of actions, cannot see a probe's state
				agenttest.CheckWithoutValues(t, name, settings.Values{"policy": "network"})
			} else {
				agenttest.Check(t, name, nil)
			}
		})
	}
}

func TestWhatIsBuiltInIsNoPlugIn(t *testing.T) {
	for _, name := range agents.Names() {
		for _, id := range env.IDs() {
			if (train.Config{Env: id, Agent: name}).PlugIn() {
				t.Errorf("%s on %s counts as a plug-in", name, id)
			}
		}
	}
}

func newRun(table string, values settings.Values) (*train.Run, error) {
	config, err := train.Resolve(table, values)
	if err != nil {
		return nil, err
	}
	return train.New(config)
}

func TestEachLearnerHasATableWhereverItCanPlay(t *testing.T) {
	for _, name := range []string{"ddqn", "ppo", "sac"} {
		entry, err := agents.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, id := range env.IDs() {
			_, err := newRun("", settings.Values{"run.agent": name, "run.env": id})
			_, missing := fs.Stat(entry.Tables, "tables/tuned."+id+".toml")
			playable := !errors.Is(err, agents.ErrUnsupported)
			if playable != (missing == nil) || playable && err != nil {
				t.Errorf("%s on %s: %v; its table: %v", name, id, err, missing)
			}
		}
	}
}
