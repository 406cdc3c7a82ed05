package benchmarks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func contestants(labels string, assignments ...string) ([]Contestant, error) {
	overrides, _ := settings.ParseAssignments(append([]string{"run.env=" + toy.Env}, assignments...))
	return Contestants(strings.Split(labels, ","), overrides)
}

func comparison(t testing.TB, labels string, assignments ...string) Comparison {
	t.Helper()
	list, err := contestants(labels, assignments...)
	if err != nil {
		t.Fatal(err)
	}
	return Comparison{Contestants: list, Seeds: 3, Parallel: 2, Dir: t.TempDir()}
}

func standingsOf(t testing.TB, c Comparison) *Standings {
	t.Helper()
	standings, err := c.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return standings
}

func TestTheSummaryIsTheInterquartileMean(t *testing.T) {
	f := newFigure([]float64{100, 1, 2, 3, 4, 5, 6, 7})
	if f.Mean != 4.5 || !f.Contains(4.5) || f.Low < 1 || f.High > 100 || f.Low == f.High {
		t.Errorf("1, 2, …, 7, 100 gave %v", f)
	}
	if two := newFigure([]float64{2, 4}); two.String() != "3" || !math.IsNaN(two.Low) {
		t.Errorf("two seeds gave %v", two)
	}
}

func TestAllAgentsGetOneBudgetAndConvergedScores(t *testing.T) {
	c := comparison(t, "toy,toy:slow,toy-planner", "run.steps=2010", "agent.goal=0")
	s := standingsOf(t, c)
	learner, planner := s.Rows[0], s.Rows[2]
	if learner.Final.Mean != 3.75 || learner.Best.Mean <= 3.75 || learner.Best.Mean > 5 ||
		math.Abs(planner.Best.Mean-4.55) > 1e-6 {
		t.Errorf("the learner has %v and %v, and the planner %v", learner.Best, learner.Final, planner.Best)
	}
	for _, row := range s.Rows {
		if row.Steps != 2010 {
			t.Errorf("%s took %v steps", row.Label, row.Steps)
		}
	}
	if learner.Observation != "full" || s.Rows[1].Observation != "full" ||
		*learner.Records[0].Best == *learner.Records[1].Best {
		t.Errorf("got %+v", learner)
	}
	summary, _ := os.ReadFile(filepath.Join(c.Dir, summaryFile))
	if lines := strings.Split(string(summary), "\n"); len(lines) != 6 ||
		!strings.HasPrefix(lines[2], "toy:slow,,full,,,3,") {
		t.Errorf("the summary is\n%s", summary)
	}
}

func TestAComparisonResumesAndExtendsWhateverTheThreadCount(t *testing.T) {
	c := comparison(t, "toy", "run.steps=33", "agent.sleep=0.001")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c.Progress = func(share float64, _ string) {
		if share > 0.4 {
			interrupt()
		}
	}
	if _, err := c.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	first, again := standingsOf(t, c), standingsOf(t, c)
	if first.Rows[0].Seconds != again.Rows[0].Seconds {
		t.Error("a finished run was trained again")
	}

	larger := comparison(t, "toy,random", "run.steps=50", "agent.sleep=0.001")
	larger.Seeds, larger.Parallel = 4, 1
	want := standingsOf(t, larger)
	larger.Dir, larger.Parallel = c.Dir, 3
	for i, row := range standingsOf(t, larger).Rows {
		if row.Best != want.Rows[i].Best || row.Final != want.Rows[i].Final {
			t.Errorf("%s: extended it has %v, and at one go %v", row.Label, row.Best, want.Rows[i].Best)
		}
	}

	for _, change := range []string{"agent.rate=1", "run.steps=49"} {
		other := comparison(t, "toy", "run.steps=50", "agent.sleep=0.001", change)
		other.Dir = c.Dir
		if _, err := other.Run(t.Context()); !input.Is(err) {
			t.Errorf("%s in the same folder gave %v", change, err)
		}
	}
}

func TestADivergedRunKeepsItsBestAndIsCounted(t *testing.T) {
	for at, wantBest := range map[int]bool{2: false, 12: true} {
		s := standingsOf(t, comparison(t, "toy", fmt.Sprint("agent.diverge_at=", at)))
		if row := s.Rows[0]; row.Diverged != 3 || math.IsNaN(row.Best.Mean) == wantBest ||
			!slices.Contains(s.Tables()[0].Header, "diverged") {
			t.Errorf("diverging at step %d gave %+v", at, row)
		}
	}
}

func TestThereIsNoBestEpisodeIfNoneEnded(t *testing.T) {
	s := standingsOf(t, comparison(t, "toy", "run.steps=4"))
	row, caption := s.Rows[0], s.Tables()[0].Caption
	if !math.IsNaN(row.Best.Mean) || math.IsNaN(row.Final.Mean) || !strings.Contains(caption, "No episode ended") {
		t.Errorf("the best is %v, the policy's %v, and the caption %q", row.Best, row.Final, caption)
	}
}

func TestRunsOfAPlugInFromAnotherBuildAreSetAsideAndBuiltInOnesReused(t *testing.T) {
	// The toys are plug-ins.
	for id, wantAside := range map[string][]string{"Pendulum-v1": {"toy"}, toy.Env: {"random", "toy"}} {
		c := comparison(t, "random,toy", "run.env="+id, "run.steps=200")
		first := standingsOf(t, c)
		for i := range c.runs() {
			dir, _ := c.run(i)
			if err := os.WriteFile(filepath.Join(dir, "builds.txt"), []byte("v0 1234\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		var said string
		c.Warn = func(message string) { said += message }
		for i, row := range standingsOf(t, c).Rows {
			aside := slices.Contains(wantAside, row.Label)
			kept := train.Exists(filepath.Join(c.Dir, "earlier/1/runs", row.Label, "seed-3"))
			if again := row.Seconds != first.Rows[i].Seconds; again != aside || kept != aside {
				t.Errorf("%s on %s: trained again: %v; kept aside: %v", row.Label, id, again, kept)
			}
		}
		reused := strings.Contains(said, "reused for random")
		if !strings.Contains(said, "set aside") || reused != (len(wantAside) == 1) {
			t.Errorf("on %s it said %q", id, said)
		}
		standingsOf(t, c)
		if folder.Holds(c.Dir, "earlier/2") != "" {
			t.Errorf("on %s it set its own runs aside", id)
		}
	}
}

func TestTablesWithOtherRunsAreKept(t *testing.T) {
	c := comparison(t, "toy,random", "run.steps=5")
	standingsOf(t, c)
	want, _ := os.ReadFile(filepath.Join(c.Dir, summaryFile))
	c.Contestants = c.Contestants[1:]
	standingsOf(t, c)
	kept, err := os.ReadFile(filepath.Join(c.Dir, "earlier/1", summaryFile))
	if err != nil || !slices.Equal(kept, want) {
		t.Errorf("kept %q, %v", kept, err)
	}
}

func TestAnotherTaskIsPointedOut(t *testing.T) {
	file := filepath.Join(t.TempDir(), "easy.toml")
	if err := os.WriteFile(file, []byte("env.target = 0.25"), 0o644); err != nil {
		t.Fatal(err)
	}
	caption := standingsOf(t, comparison(t, "toy,toy:"+file, "run.steps=5")).Tables()[0].Caption
	if !strings.Contains(caption, "env.target is 0.5 for toy, and 0.25 for toy:") {
		t.Errorf("the caption is %q", caption)
	}
}

func TestContestantsRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"toy,toy", "run.steps=1", "told apart"},
		{"toy", "run.agent=random", "--agents names"},
		{"toy,rnadom", "run.steps=1", `did you mean "random"`},
		{"toy:slwo", "run.steps=1", `did you mean "slow"`},
		{"toy,random", "agent.gaol=1", `did you mean "agent.goal"`},
	} {
		if _, err := contestants(c[0], c[1]); !input.Is(err) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestAGyroscopeStandsBesideTwoPathUnderEachReadout(t *testing.T) {
	if testing.Short() {
		t.Skip("scores the baseline")
	}
	c := comparison(t, "random", "run.env=GyroLab-v0", "run.episodes=2")
	c.Seeds = 2
	s := standingsOf(t, c)
	row := s.Rows[0]
	if len(row.Readings) != 3 || !row.Readings[2].Chosen || row.Readings[2].Fisher != row.Best.Mean ||
		row.Readings[0].Fisher < row.Best.Mean || row.TwoPath() != row.Readings[2].TwoPath ||
		row.Control != "discrete" {
		t.Errorf("got %+v", row)
	}
	if tables := s.Tables(); len(tables) != 2 || !slices.Contains(tables[0].Header, "/ two-path") {
		t.Errorf("the tables are %v", tables)
	}
}

// BenchmarkCompare times the comparison's own work, with runs that take next to none.
func BenchmarkCompare(b *testing.B) {
	for _, seeds := range []int{5, 50} {
		b.Run(fmt.Sprint("seeds=", seeds), func(b *testing.B) {
			for b.Loop() {
				c := comparison(b, "toy,random", "run.steps=1000")
				c.Seeds = seeds
				standingsOf(b, c)
			}
		})
	}
}
