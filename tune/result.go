package tune

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

// A Result is what a study has found so far.
type Result struct {
	Trials                   []*Trial
	Complete, Pruned, Failed int
	Steps                    int
	// Exhausted is set if every setting of the space has been tried.
	Exhausted bool
	// Saved is the share of the budget of the complete and pruned trials that pruning has spared.
	Saved float64
	// Finalists are the best few and the starting settings, by their scores on fresh seeds once all have them.
	// The first is the winner.
	Finalists              []Finalist
	TrialSeeds, FreshSeeds []int
	// Best is the winner's run, on the first of the seeds that it was tried with.
	Best train.Config
	// Design is the CSV of the winner's best design on the fresh seeds, if the environment makes designs.
	Design string
}

// A Finalist is one of the best trials, scored again so that luck does not choose the winner.
type Finalist struct {
	*Trial
	FreshScores []float64 // of the fresh seeds on which it ran to the end
	Failures    int       // the fresh seeds on which it did not
	Start       bool      // it has the starting settings
}

// Name is the trial's number, with a word on the starting settings.
func (f Finalist) Name() string {
	switch {
	case !f.Start:
		return fmt.Sprint(f.Number)
	case f.point == nil:
		return fmt.Sprint(f.Number, " (starting settings, outside the space)")
	}
	return fmt.Sprint(f.Number, " (starting settings)")
}

// FreshValue is the mean score on fresh seeds, or NaN without any.
func (f Finalist) FreshValue() float64 { return mean(f.FreshScores) }

// Result sums up the study, when no search is running.
func (s *Study) Result() (Result, error) {
	r := Result{Trials: s.trials, TrialSeeds: s.plan.trialSeeds(), FreshSeeds: s.plan.freshSeeds(s.limits.FreshSeeds)}
	r.Exhausted = s.plan.Space.untried(s.tried, rand.New(rand.NewPCG(0, 0))) == nil
	states := map[State]int{}
	for _, t := range s.trials {
		states[t.State]++
		r.Steps += t.Steps
		if t.State == Pruned {
			r.Saved += 1 - t.Spent
		}
	}
	r.Complete, r.Pruned, r.Failed = states[Complete], states[Pruned], states[Failed]
	if r.Complete+r.Pruned == 0 {
		return r, nil
	}
	r.Saved /= float64(r.Complete + r.Pruned)

	rescored := true
	for _, t := range s.finalists() {
		f := Finalist{Trial: t, Start: s.isStart(t)}
		for _, seed := range r.FreshSeeds {
			outcome, done := t.Fresh[seed]
			f.FreshScores, rescored = append(f.FreshScores, outcome.Scores...), rescored && done
			if outcome.Failure != "" {
				f.Failures++
			}
		}
		r.Finalists = append(r.Finalists, f)
	}
	if rescored {
		slices.SortStableFunc(r.Finalists, func(a, b Finalist) int {
			return cmp.Or(a.Failures-b.Failures, cmp.Compare(b.FreshValue(), a.FreshValue()))
		})
	}
	record := math.Inf(-1)
	for _, seed := range r.FreshSeeds {
		if outcome := r.Finalists[0].Fresh[seed]; mean(outcome.Scores) > record {
			record, r.Design = mean(outcome.Scores), outcome.Design
		}
	}
	var err error
	r.Best, err = s.job(r.Finalists[0].Trial, "", nil).config(r.TrialSeeds[0])
	return r, err
}

// Save writes trials.csv, the report and, if there is a winner, its settings and its design. They quote command as
// the one that made them, and measure as the meaning of a score. The report shows more after the finalists.
func (s *Study) Save(r Result, command, measure string, more ...report.Block) error {
	err := errors.Join(
		atomicfile.Write(s.path(trialsFile), func(w io.Writer) error { return s.writeTrials(w, r) }),
		atomicfile.Write(s.path(ReportFile), s.page(r, command, measure, more).WriteHTML))
	if err == nil && r.Design != "" {
		err = atomicfile.WriteBytes(s.path(DesignFile), []byte(r.Design))
	}
	if err != nil || len(r.Finalists) == 0 {
		return err
	}
	return atomicfile.Write(s.path(BestFile), func(w io.Writer) error {
		winner := r.Finalists[0]
		_, err := fmt.Fprintf(w,
			"# Trial %d of: %s\n# Score: %s\n# In the search, on the seeds %v: %.6g\n# On the fresh seeds %v: %.6g\n",
			winner.Number, command, measure, r.TrialSeeds, winner.Scores, r.FreshSeeds, winner.FreshScores)
		return errors.Join(err, r.Best.Write(w))
	})
}

func (s *Study) writeTrials(w io.Writer, r Result) error {
	header := []any{"trial", "state", "value", "fresh_value"}
	for _, d := range s.plan.Space {
		header = append(header, d.Key)
	}
	for _, share := range rungs[s.plan.Pruner] {
		header = append(header, fmt.Sprint("estimate_at_", share))
	}
	out := table.NewWriter(w)
	out.Row(append(header, "steps", "seconds", "failure")...)
	for _, t := range r.Trials {
		row := []any{t.Number, t.State, nil, nil}
		if t.State == Complete {
			row[2] = t.Value()
		}
		i := slices.IndexFunc(r.Finalists, func(f Finalist) bool { return f.Trial == t && f.FreshScores != nil })
		if i >= 0 {
			row[3] = r.Finalists[i].FreshValue()
		}
		for _, d := range s.plan.Space {
			row = append(row, t.Params[d.Key])
		}
		for _, value := range t.Rungs {
			row = append(row, value)
		}
		row = append(row, make([]any, len(header)-len(row))...)
		out.Row(append(row, t.Steps, fmt.Sprintf("%.3f", t.Seconds), t.Failure)...)
	}
	return out.Flush()
}
