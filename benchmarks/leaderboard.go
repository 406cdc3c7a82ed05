package benchmarks

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/metrology"
)

const level = 0.95 // of every interval

// A Leaderboard is the result of a suite. All its scores are scaled.
type Leaderboard struct {
	Suite Suite
	// Entrants come group by group, each from its best.
	Entrants []Entrant
	// Pairs are those within a group that have an agent which was asked for, or all if none was.
	Pairs []Pair
}

// An Entrant sums up one agent's runs.
type Entrant struct {
	Label   string
	Group        // whose control is "mixed" if it differs between the tasks
	Shipped bool // its runs came with the suite
	// Score and Final are over the tasks that it plays. It is ranked only if it plays all.
	Score, Final Figure

	asked bool
	runs  [][]SuiteRun // for each of the suite's tasks; none where it is absent
}

// A Pair has the probability that a run of one agent beats one of another, as the mean over the tasks that both play.
type Pair struct {
	Agent, Other string
	Probability  Figure
}

func newLeaderboard(suite Suite, asked []string, runs []SuiteRun) *Leaderboard {
	b := &Leaderboard{Suite: suite}
	for _, run := range runs {
		i := slices.IndexFunc(b.Entrants, func(e Entrant) bool { return e.Label == run.Agent })
		if i < 0 {
			i = len(b.Entrants)
			b.Entrants = append(b.Entrants, Entrant{
				Label: run.Agent, Group: run.Group, Shipped: run.shipped,
				asked: slices.Contains(asked, run.Agent), runs: make([][]SuiteRun, len(suite.Tasks)),
			})
		}
		b.Entrants[i].add(slices.IndexFunc(suite.Tasks, func(t Task) bool { return t.Env == run.Env }), run)
	}
	for i, e := range b.Entrants {
		b.Entrants[i].Score = b.aggregate(e, runScore, e.played())
		b.Entrants[i].Final = b.aggregate(e, runFinal, e.played())
	}
	b.Entrants = ranked(b.Entrants)
	for i, upper := range b.Entrants {
		for _, lower := range b.Entrants[i+1:] {
			switch {
			case upper.Group != lower.Group:
			case upper.asked || len(asked) == 0:
				b.addPair(upper, lower)
			case lower.asked:
				b.addPair(lower, upper)
			}
		}
	}
	return b
}

func (e *Entrant) add(task int, run SuiteRun) {
	e.runs[task] = append(e.runs[task], run)
	e.UsesModel = e.UsesModel || run.UsesModel
	if e.Control != run.Control {
		e.Control = "mixed"
	}
}

// played lists the tasks from which it is not absent.
func (e Entrant) played() (tasks []int) {
	for task, runs := range e.runs {
		if runs != nil {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

func (e Entrant) standing() (Group, float64) {
	if len(e.played()) < len(e.runs) {
		return e.Group, math.NaN()
	}
	return e.Group, e.Score.Mean
}

func runScore(run SuiteRun) float64 { return run.Score }
func runFinal(run SuiteRun) float64 { return run.Final }

// strata returns a value of each of an entrant's runs on some tasks, scaled.
func (b *Leaderboard) strata(e Entrant, value func(SuiteRun) float64, tasks []int) (strata metrology.Strata) {
	for _, task := range tasks {
		var scaled []float64
		for _, run := range e.runs[task] {
			scaled = append(scaled, b.Suite.Tasks[task].Scales[run.Control].Of(value(run)))
		}
		strata = append(strata, scaled)
	}
	return strata
}

// onTask returns the interquartile mean of an entrant's scaled scores on one task, or NaN if it is absent.
func (b *Leaderboard) onTask(e Entrant, task int) float64 {
	return b.strata(e, runScore, []int{task}).InterquartileMean()
}

// resampler is the same for every interval, so that none depends on which other agents are there.
func resampler() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func (b *Leaderboard) aggregate(e Entrant, value func(SuiteRun) float64, tasks []int) Figure {
	strata := b.strata(e, value, tasks)
	nothing := b.strata(e, func(SuiteRun) float64 { return 0 }, tasks)
	possible := metrology.Interval{Low: nothing.InterquartileMean(), High: math.Inf(1)}
	return Figure{strata.InterquartileMean(), strata.InterquartileInterval(resampler(), level)}.within(possible)
}

func (b *Leaderboard) addPair(e, other Entrant) {
	both := slices.DeleteFunc(e.played(), func(task int) bool { return other.runs[task] == nil })
	if len(both) == 0 {
		return
	}
	x, y := b.strata(e, runScore, both), b.strata(other, runScore, both)
	probability := Figure{x.Improvement(y), x.ImprovementInterval(y, resampler(), level)}
	b.Pairs = append(b.Pairs, Pair{e.Label, other.Label, probability})
}
