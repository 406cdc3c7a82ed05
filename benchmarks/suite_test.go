package benchmarks

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

var update = flag.Bool("update", false, "write docs/leaderboard.md from the shipped results")

// tiny has two cheap tasks, and no shipped results.
var tiny = Suite{Name: "tiny", Version: 1, Steps: 2000, Seeds: 2, Tasks: []Task{
	{"GyroPlaneWave-v0", map[string]Scale{protocol.Discrete: {10, 20}, protocol.Continuous: {0, 100}}},
	{"Splitter-v0", map[string]Scale{protocol.Discrete: {0.5, 1}, protocol.Continuous: {0, 1}}},
}}

func runsOf(agent string, group Group, env string, scores ...float64) (runs []SuiteRun) {
	for i, score := range scores {
		runs = append(runs, SuiteRun{Agent: agent, Env: env, Seed: i + 1, Group: group, Score: score})
	}
	return runs
}

func TestALeaderboardWorkedOutByHand(t *testing.T) {
	discrete, continuous := Group{Control: protocol.Discrete}, Group{Control: protocol.Continuous}
	b := newLeaderboard(tiny, []string{"low"}, slices.Concat(
		runsOf("other", continuous, "GyroPlaneWave-v0", 10, 20), runsOf("other", continuous, "Splitter-v0", 0.3, 0.9),
		runsOf("low", discrete, "GyroPlaneWave-v0", 10, 14), runsOf("low", discrete, "Splitter-v0", 0.6, 1),
		runsOf("part", discrete, "Splitter-v0", 1, 1),
		runsOf("high", discrete, "GyroPlaneWave-v0", 12, 30), runsOf("high", discrete, "Splitter-v0", 0.8, 0.9),
	))
	var got []string
	for _, row := range b.Summary().Objects() {
		got = append(got, fmt.Sprintf("%v %v %.3f", row["agent"], row["rank"], row["score"]))
	}
	for _, p := range b.Pairs {
		got = append(got, fmt.Sprintf("%s>%s %.3f", p.Agent, p.Other, p.Probability.Mean))
	}
	// Scaled, low has 0, 0.4 and 0.2, 1; high 0.2, 2 and 0.6, 0.8; other 0.1, 0.2 and 0.3, 0.9.
	want := []string{
		"high 1 0.700", "low 2 0.300", "part <nil> 1.000", "other 1 0.250", "low>high 0.375", "low>part 0.250",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if tables := b.Tables(); tables[1].Rows[2][1] != "absent" ||
		!strings.Contains(tables[0].Caption, "part plays only 1") {
		t.Errorf("the tables are %v", tables)
	}
}

func TestACurveIsSampledFromItsFirstPoint(t *testing.T) {
	curve := sample([]Point{{Steps: 165, Estimate: 1}, {Steps: 180, Estimate: 2}, {Steps: 193, Estimate: 3}}, 10, 0)
	if !slices.Equal(curve, []float64{1, 2, 2, 3}) || curveAt(curve, 16) != 1 || !math.IsNaN(curveAt(curve, 15)) {
		t.Errorf("got %v", curve)
	}
}

func TestASuiteResumesAndWritesItsPlots(t *testing.T) {
	c, err := tiny.Compare([]string{"ddqn:paper", "two-path"}, settings.Values{"agent.update_every": 100}, false)
	if err != nil {
		t.Fatal(err)
	}
	c.Dir, c.Parallel = t.TempDir(), 2
	first, err := c.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	tables := first.Tables()
	if tables[1].Rows[1][2] != "absent" ||
		!strings.Contains(tables[0].Caption, "ddqn:paper has the observation paper") {
		t.Errorf("the tables are %v", tables)
	}
	// A suite's score is a plain comparison's.
	plain := comparison(t, "ddqn:paper", "run.env=Splitter-v0", "run.steps=2000", "agent.update_every=100")
	plain.Seeds, plain.Contestants = 2, plain.Contestants[:1]
	want := 2*standingsOf(t, plain).Rows[0].Best.Mean - 1
	if got := first.onTask(first.Entrants[0], 1); math.Abs(got-want) > 1e-5 {
		t.Errorf("the score on the splitter is %v, not %v", got, want)
	}
	for dir, names := range map[string][]string{
		c.Dir:     {"scores", "performance-profiles", "best-so-far-over-all-tasks", "greedy-policy-on-splitter-v0"},
		plain.Dir: {"scores", "best-so-far-against-seconds", "greedy-policy-against-simulated-steps"},
	} {
		for _, name := range names {
			data, _ := os.ReadFile(filepath.Join(dir, plotsFolder, name+".csv"))
			if !strings.Contains(string(data), "ddqn:paper") || folder.Holds(dir, plotsFolder+"/"+name+".svg") == "" {
				t.Errorf("the plot %s has the data %q", name, data)
			}
		}
	}
	c.Warn = func(message string) { t.Error(message) }
	again, err := c.Run(t.Context())
	if err != nil || !reflect.DeepEqual(again.Tables(), tables) {
		t.Errorf("the second time gave %v", err)
	}
}

func TestASuiteTrainsOnlyWhatItLacks(t *testing.T) {
	quick := Suites()[0]
	for _, c := range []struct {
		labels    string
		overrides settings.Values
		retrain   bool
		want      []string
	}{
		{"random,helped", nil, false, []string{"helped"}},
		{"random", nil, true, []string{"random"}},
		{"random,ppo", settings.Values{"agent.epochs": 1}, false, []string{"ppo"}},
	} {
		found, err := quick.Compare(strings.Split(c.labels, ","), c.overrides, c.retrain)
		var trained []string
		for _, contestant := range found.Contestants {
			trained = append(trained, contestant.Label)
		}
		if trained = slices.Compact(trained); err != nil || !slices.Equal(trained, c.want) ||
			slices.Contains(found.shown, c.want[0]) || !slices.Contains(found.shown, continuousFloorLabel) {
			t.Errorf("%+v trains %v beside %v: %v", c, trained, found.shown, err)
		}
	}
}

func TestASuiteTakesARunsFileUnlessThatChangesTheTask(t *testing.T) {
	for depth, refused := range map[float64]bool{10: false, 12: true} {
		config, err := train.Resolve("", settings.Values{"run.agent": "ppo", "run.env": "Gyro-v0", "env.depth": depth})
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		path := filepath.Join(t.TempDir(), "best.toml")
		if err := errors.Join(config.Write(&text), os.WriteFile(path, []byte(text.String()), 0o644)); err != nil {
			t.Fatal(err)
		}
		c, err := tiny.Compare([]string{"ppo:" + path}, nil, false)
		if input.Is(err) != refused || !refused && c.Contestants[0].setting("sigma_p") != "0" {
			t.Errorf("a depth of %v gave %v", depth, err)
		}
	}
	for _, key := range []string{"env.reward", "run.steps", "agent.nothing"} {
		if _, err := tiny.Compare([]string{"ppo"}, settings.Values{key: "1"}, false); !input.Is(err) {
			t.Errorf("%s gave %v", key, err)
		}
	}
}

func TestEachScaleStartsAtRandom(t *testing.T) {
	for _, suite := range Suites() {
		runs, err := suite.shipped()
		if err != nil {
			t.Fatal(err)
		}
		scores := map[[2]string][]float64{}
		for _, run := range runs {
			if key := [2]string{run.Env, run.Control}; run.Agent == floorLabel || run.Agent == continuousFloorLabel {
				scores[key] = append(scores[key], run.Score)
			}
		}
		for _, task := range suite.Tasks {
			for control, scale := range task.Scales {
				own := scores[[2]string{task.Env, control}]
				mean := metrology.InterquartileMean(own)
				if len(own) != suite.Seeds || math.Abs(scale.Of(mean)) > 1e-3 {
					t.Errorf("%s, %s, %s: random has %.4g", suite.ID(), task.Env, control, mean)
				}
			}
		}
	}
}

func TestEachScaleEndsAtItsRecord(t *testing.T) {
	for _, end := range ends1 {
		file, err := readProtocol(filepath.Join("records", end.env+"-"+end.control+".csv"))
		if file == nil {
			t.Fatalf("%+v has no record: %v", end, err)
		}
		score, err := shaken.Design(*file).ScoreContext(t.Context())
		if err != nil || math.Abs(score/end.record-1) > 1e-3 {
			t.Errorf("%+v: the record scores %.6g, %v", end, score, err)
		}
	}
}

func markdown(t report.Table) string {
	row := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	text := row(t.Header) + strings.Repeat("|---", len(t.Header)) + "|\n"
	for _, cells := range t.Rows {
		text += row(cells)
	}
	return text + "\n" + t.Caption + "\n\n"
}

func TestTheDocsShowTheShippedLeaderboard(t *testing.T) {
	const path, mark = "../docs/leaderboard.md", "<!-- scripts/leaderboard writes what follows. -->\n\n"
	want := ""
	for _, suite := range Suites() {
		runs, err := suite.shipped()
		if err != nil {
			t.Fatal(err)
		}
		tables := newLeaderboard(suite, nil, runs).Tables()
		scales := report.Table{Header: []string{"task", protocol.Discrete, protocol.Continuous}}
		scales.Caption = "The scales, from `random` to the record."
		for _, task := range suite.Tasks {
			cells := []string{task.Env}
			for _, control := range scales.Header[1:] {
				cells = append(cells, fmt.Sprint(task.Scales[control].Random, " to ", task.Scales[control].Record))
			}
			scales.Rows = append(scales.Rows, cells)
		}
		want += "## " + suite.ID() + "\n\n" + markdown(tables[0]) + markdown(tables[1]) + markdown(scales)
	}
	want = strings.TrimSuffix(want, "\n")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, got, _ := strings.Cut(string(page), mark)
	if *update {
		if err := os.WriteFile(path, []byte(introduction+mark+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got != want {
		t.Errorf("%s is out of date: run this test with -update", path)
	}
}
