package train_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// resolve is for the toy learner on the toy environment, unless the assignments say otherwise.
func resolve(params string, assignments ...string) (train.Config, error) {
	all := append([]string{"run.env=" + toy.Env, "run.agent=" + toy.Learner}, assignments...)
	return train.Resolve(params, must(settings.ParseAssignments(all)))
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestResolveInLayers(t *testing.T) {
	file := writeFile(t, filepath.Join(t.TempDir(), "my.toml"),
		"\ufeff[agent]\r\nnoise = 0.3\r\n[run]\r\nseed = 7\r\nseconds = 9")
	for _, c := range []struct {
		params string
		set    []string
		want   settings.Values
	}{
		{"", nil, settings.Values{
			"agent.rate": 0.2, "agent.noise": 0.1, "env.observation": "full", "run.episodes": 20, "run.seed": 1,
		}},
		{"", []string{"agent.rate=1", "run.steps=1e3"}, settings.Values{
			"agent.rate": 1.0, "run.steps": 1000, "run.episodes": nil,
		}},
		{"slow", nil, settings.Values{"agent.rate": 0.01, "env.observation": "paper", "run.steps": 100000}},
		{"slow", []string{"run.env=Pendulum-v1"}, settings.Values{"agent.rate": 0.02}},
		{"", []string{"run.env=Pendulum-v1"}, settings.Values{"agent.rate": 0.2, "env.observation": nil}},
		{file, nil, settings.Values{"agent.rate": 0.1, "agent.noise": 0.3, "run.seed": 7, "run.seconds": 9.0}},
		{file, []string{"run.seed=0"}, settings.Values{"run.seed": 0}},
	} {
		got := must(resolve(c.params, c.set...)).Values()
		for key, want := range c.want {
			if got[key] != want {
				t.Errorf("%q %v: %s is %v, want %v", c.params, c.set, key, got[key], want)
			}
		}
	}
}

func TestResolveRefuses(t *testing.T) {
	dir := t.TempDir()
	typo := writeFile(t, filepath.Join(dir, "typo.toml"), "[agent]\nrat = 1")
	later := writeFile(t, filepath.Join(dir, "later.toml"), "format = 2")
	for _, c := range [][3]string{
		{"", "run.env=Toy", `did you mean "Toy-v0"`},
		{"", "run.agent=toyy", `did you mean "toy"`},
		{"", "rate=1", `did you mean "agent.rate"`},
		{"", "run.episodes=0", "run.episodes: 0 is outside"},
		{"", "run.seed=-1", "run.seed"},
		{"slw", "run.seed=1", `did you mean "slow"`},
		{"missing.toml", "run.seed=1", "missing.toml"},
		{typo, "run.seed=1", `typo.toml: unknown setting "agent.rat"`},
		{writeFile(t, filepath.Join(dir, "empty.toml"), "# mine\n[agent]"), "run.seed=1", "holds no settings"},
		{later, "run.seed=1", "later.toml: format 2"},
	} {
		if _, err := resolve(c[0], c[1]); !input.Is(err) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestAConfigIsItsFileAndItsCommand(t *testing.T) {
	config := must(resolve("slow", "agent.note=it's $HOME", "agent.hidden=4,2", "run.seed=3", "run.steps=50"))
	var text bytes.Buffer
	if err := config.Write(&text); err != nil {
		t.Fatal(err)
	}
	read := must(train.Resolve(writeFile(t, filepath.Join(t.TempDir(), "config.toml"), text.String()), nil))
	if !reflect.DeepEqual(read, config) {
		t.Errorf("read %+v, want %+v", read, config)
	}
	want := `gyrogym train --env Toy-v0 --agent toy --params slow --set agent.hidden=4,2 ` +
		`--set 'agent.note=it'\''s $HOME' --seed 3 --steps 50`
	if got := read.Command(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
