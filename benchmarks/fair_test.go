package benchmarks

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gyrogym/gyrogym/agents"
	_ "github.com/gyrogym/gyrogym/agents/beam"
	_ "github.com/gyrogym/gyrogym/agents/ddqn"
	_ "github.com/gyrogym/gyrogym/agents/grape"
	_ "github.com/gyrogym/gyrogym/agents/ppo"
	"github.com/gyrogym/gyrogym/agents/random"
	_ "github.com/gyrogym/gyrogym/agents/sac"
	_ "github.com/gyrogym/gyrogym/agents/twopath"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/settings"
)

// registerAgain registers a built-in algorithm as a user would theirs: under a new name, without tables.
func registerAgain(name string) {
	builtIn, _ := agents.Lookup(name)
	defaults, _ := builtIn.Resolve(nil)
	agents.Register("my-"+name, defaults, func(spec env.Spec, s any, rng *rand.Rand) (agents.Agent, error) {
		return builtIn.New(spec, settings.Of(s), rng)
	})
}

func init() {
	for _, name := range []string{"ddqn", "ppo", "sac", "beam"} {
		registerAgain(name)
	}
	agents.Register("helped", struct{}{}, func(spec env.Spec, _ struct{}, rng *rand.Rand) (agents.Agent, error) {
		return random.New(spec, rng), nil
	}).Tables = fstest.MapFS{"tables/tuned.toml": {Data: []byte(
		"[env]\nreward = 'terminal'\nsteps = 25\nq_points = 64\n[run]\ncurriculum = 'depth=5'",
	)}}
	agents.Register("peeking", struct{}{}, func(spec env.Spec, _ struct{}, rng *rand.Rand) (agents.Agent, error) {
		_ = spec.Model.(shaken.Model)
		return random.New(spec, rng), nil
	})
}

func TestAUsersAgentGetsTheTaskOfABuiltInOne(t *testing.T) {
	for _, id := range []string{"Gyro-v0", "GyroLab-v0", "GyroDrawn-v0", "Accel-v0", "Splitter-v0"} {
		for _, name := range []string{"ddqn", "ppo", "sac"} {
			both := comparison(t, name+",my-"+name, "run.env="+id).Contestants
			theirs, mine := both[0].Config, both[1].Config
			theirs.Agent, theirs.AgentSettings = mine.Agent, mine.AgentSettings
			if differ := theirs.Values().Without(mine.Values()); len(differ) > 0 {
				t.Errorf("on %s only %s has %v", id, name, differ)
			}
			if both[1].setting("observation") != "full" || both[1].setting("reward") != "shaped" {
				t.Errorf("on %s my-%s has %v", id, name, mine.EnvSettings)
			}
		}
	}
}

func TestTheSameAlgorithmScoresTheSameUnderAnyName(t *testing.T) {
	for _, name := range []string{"ddqn", "ppo", "sac"} {
		assignments := []string{"run.env=Splitter-v0", "run.steps=2500"}
		for key, value := range comparison(t, name, assignments...).Contestants[0].Config.AgentSettings {
			if text := settings.Text(value); text != "0" { // which some refuse beside another key
				assignments = append(assignments, "agent."+key+"="+text)
			}
		}
		c := comparison(t, name+",my-"+name, assignments...)
		c.Seeds = 1
		rows := standingsOf(t, c).Rows
		if rows[0].Best.Mean != rows[1].Best.Mean || rows[0].Final.Mean != rows[1].Final.Mean {
			t.Errorf("%s has %v and %v, its copy %v and %v",
				name, rows[0].Best, rows[0].Final, rows[1].Best, rows[1].Final)
		}
	}
}

func TestOnlyANamedTableOrAnOverrideDepartsFromTheCommonTask(t *testing.T) {
	for _, c := range [][3]string{
		{"helped", "run.seed=1", "full shaped 0 0 "},
		{"helped:tuned", "run.seed=1", "full terminal 25 64 depth=5"},
		{"ddqn:paper", "run.seed=1", "paper terminal 0 0 "},
		{"ppo:sb3", "run.seed=1", "full shaped 0 0 "},
		{"ppo", "env.observation=paper", "paper shaped 0 0 "},
		{"ppo", "env.control=continuous", "full shaped 125 0 "},
		{"my-sac", "env.echo=rates", "full shaped 125 0 "},
		{"my-sac", "env.split=2", "full shaped 0 0 "},
		{"my-sac", "env.steps=0", "full shaped 0 0 "},
	} {
		found := comparison(t, c[0], "run.env=Gyro-v0", c[1]).Contestants[0]
		got := strings.Join([]string{
			found.setting("observation"), found.setting("reward"), found.setting("steps"), found.setting("q_points"),
			found.Config.Courses,
		}, " ")
		if got != c[2] {
			t.Errorf("%s with %s has %q", c[0], c[1], got)
		}
	}
}

func TestGroupsAreRankedApartAboveTheirFloors(t *testing.T) {
	c := comparison(t, "grape,my-beam,sac,peeking,helped:tuned", "run.env=Splitter-v0", "run.steps=600")
	c.Seeds = 1
	s := standingsOf(t, c)
	var got []string
	for _, row := range s.Rows {
		got = append(got, row.Label+": "+row.Group.String())
	}
	if want := []string{
		"grape: model-based, continuous", "my-beam: model-based, discrete", "sac: model-free, continuous",
		"peeking: model-based, discrete", "helped:tuned: model-free, discrete", "random: model-free, discrete",
		"random:continuous: model-free, continuous",
	}; !slices.Equal(got, want) {
		t.Errorf("the rows are %q", got)
	}
	table, ranks := s.Tables()[0], ""
	for _, cells := range table.Rows {
		ranks += cells[1]
	}
	if ranks != "1212121" || !slices.Contains(table.Header, "curriculum") ||
		!slices.Contains(table.Header, "episode steps") || strings.Contains(table.Caption, "Not the same task") {
		t.Errorf("the table is %+v", table)
	}
}

func TestTheFloorPlaysTheTaskThatAllFilesAgreeOn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "easy.toml")
	if err := os.WriteFile(file, []byte("env.target = 0.25"), 0o644); err != nil {
		t.Fatal(err)
	}
	for labels, want := range map[string]string{"toy:" + file: "0.25", "toy:" + file + ",toy": "0.5"} {
		list := comparison(t, labels).Contestants
		if floor := list[len(list)-1]; floor.Label != "random" || floor.setting("target") != want {
			t.Errorf("%s has the floor %+v", labels, floor)
		}
	}
}
