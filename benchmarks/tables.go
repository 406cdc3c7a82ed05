package benchmarks

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/report"
)

func (f Figure) String() string {
	if math.IsNaN(f.Low) || f.Low == f.High {
		return report.Number(f.Mean)
	}
	return fmt.Sprintf("%s [%s, %s]", report.Number(f.Mean), report.Number(f.Low), report.Number(f.High))
}

// Tables returns the standings as text: the main table, and for a wave packet another by read-out.
func (s *Standings) Tables() []report.Table {
	first := s.Rows[0]
	main := report.Table{
		Header: []string{
			"group", "rank", "agent", "best episode", "/ two-path", "final policy", "diverged", "steps", "seconds",
			"observation", "reward", "episode steps", "echo", "curriculum",
		},
		Caption: fmt.Sprintf(
			"Interquartile mean [95%% interval, from 3 seeds on] over the seeds %d to %d, each with a budget of %s.",
			first.Config.Seed, first.Config.Seed+len(first.Records)-1, first.Config.Budget),
	}
	byReadout := report.Table{
		Header:  []string{"agent", "read-out", "best episode", "two-path"},
		Caption: "The same protocols under each read-out. An ideal figure is not one to take to a laboratory.",
	}
	var notes []string
	rows := ranked(s.Rows)
	for i, row := range rows {
		main.Rows = append(main.Rows, append(rankCells(rows, i), s.cells(row)...))
		if note := row.note(); note != "" {
			notes = append(notes, note)
		}
		for _, r := range row.Readings {
			if r.Chosen {
				r.Readout += " (optimised)"
			}
			if len(row.Readings) > 1 {
				byReadout.Rows = append(byReadout.Rows,
					[]string{row.Label, r.Readout, report.Number(r.Fisher), report.Number(r.TwoPath)})
			}
		}
	}
	notes = slices.Concat([]string{main.Caption}, notes, s.differences(), s.caveats())
	main.Caption = strings.Join(slices.Compact(notes), "\n")
	tables := []report.Table{withoutEmptyColumns(main)}
	if byReadout.Rows != nil {
		tables = append(tables, byReadout)
	}
	return tables
}

// cells returns a row of the main table, from the agent on.
func (s *Standings) cells(row Row) []string {
	var episodeSteps, best, ratio, final, diverged string
	if slices.ContainsFunc(s.Rows, func(other Row) bool { return other.EpisodeSteps != row.EpisodeSteps }) {
		episodeSteps = fmt.Sprint(row.EpisodeSteps)
	}
	if !s.chance() { // the luckiest episode means nothing
		best = row.Best.String()
	}
	if x := row.Best.Mean / row.TwoPath(); !math.IsNaN(x) {
		ratio = report.Number(x)
	}
	if row.Records[0].Learns || s.chance() {
		final = row.Final.String()
	}
	if row.Diverged > 0 {
		diverged = fmt.Sprint(row.Diverged)
	}
	return []string{
		row.Label, best, ratio, final, diverged, fmt.Sprintf("%.0f", row.Steps), fmt.Sprintf("%.2f", row.Seconds),
		row.Observation, row.Reward, episodeSteps, row.echo(), row.Config.Courses,
	}
}

// objective says what a lattice task's scores are. It is empty for any other environment.
func (r Row) objective() (objective string) {
	for _, record := range r.Records {
		objective = cmp.Or(objective, record.Objective)
	}
	return objective
}

// readout is the one that a sensor's protocols were optimised for.
func (r Row) readout() string {
	if i := slices.IndexFunc(r.Readings, func(r Reading) bool { return r.Chosen }); i >= 0 {
		return r.Readings[i].Readout
	}
	return ""
}

// note says what a lattice task's scores are, and what they stand beside.
func (r Row) note() string {
	if r.objective() == "" {
		return ""
	}
	note := "Converged " + r.objective()
	if r.Records[0].Chance {
		return note + ", as the mean over the held-out draws. " + fixedNote(r.fixed())
	}
	if r.readout() != "" {
		note += "; read-out: " + r.readout()
	}
	if !math.IsNaN(r.TwoPath()) {
		note += ". Two-path, at its best working point, has " + report.Number(r.TwoPath())
	}
	return note + "."
}

// differences names the settings in which the tasks are not alike.
func (s *Standings) differences() (notes []string) {
	first := s.Rows[0]
	for _, row := range s.Rows[1:] {
		for _, key := range taskSettings(row.Config).Without(first.Config.EnvSettings).Keys() {
			notes = append(notes, fmt.Sprintf("Not the same task: env.%s is %s for %s, and %s for %s.",
				key, first.setting(key), first.Label, row.setting(key), row.Label))
		}
	}
	return notes
}

// caveats names the rows whose runs are not all that the caption says.
func (s *Standings) caveats() (notes []string) {
	var reused []string
	for _, row := range s.Rows {
		unfinished, over := 0, 0
		for _, r := range row.Records {
			if r.Curve == nil && !r.Chance {
				unfinished++
			}
			if r.Budget.Steps > 0 && r.Steps > r.Budget.Steps {
				over++
			}
			if r.reused {
				reused = append(reused, row.Label)
			}
		}
		if unfinished > 0 {
			notes = append(notes, fmt.Sprintf("No episode ended in %d of the %d runs of %s: they have no best episode.",
				unfinished, len(row.Records), row.Label))
		}
		if over > 0 {
			notes = append(notes, fmt.Sprintf("%d of the %d runs of %s passed the budget.",
				over, len(row.Records), row.Label))
		}
	}
	if reused != nil {
		notes = append(notes, reusedNote(slices.Compact(reused)))
	}
	return notes
}

func withoutEmptyColumns(t report.Table) report.Table {
	for column := range slices.Backward(t.Header) {
		if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			t.Header = slices.Delete(t.Header, column, column+1)
			for i, row := range t.Rows {
				t.Rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return t
}

// Columns names the values of [Row.Values].
func Columns() []string {
	return []string{
		"agent", "control", "observation", "reward", "readout", "seeds", "best", "best_low", "best_high", "two_path",
		"ratio_to_two_path", "final", "final_low", "final_high", "diverged", "steps", "seconds",
		"uses_model", "rank", "episode_steps", "echo", "curriculum",
	}
}

// Values returns the row for CSV or JSON, with nil for what is missing.
func (r Row) Values() []any {
	return withNils([]any{
		r.Label, r.Control, r.Observation, r.Reward, r.readout(), len(r.Records),
		r.Best.Mean, r.Best.Low, r.Best.High, r.TwoPath(),
		r.Best.Mean / r.TwoPath(), r.Final.Mean, r.Final.Low, r.Final.High, r.Diverged, r.Steps, r.Seconds,
		r.UsesModel, rankValue(r.Rank), r.EpisodeSteps, r.echo(), r.Config.Courses,
	})
}

// Summary has a row for each contestant.
func (s *Standings) Summary() Data {
	data := Data{Columns: Columns()}
	for _, row := range s.Rows {
		data.add(row.Values()...)
	}
	return data
}

func (s *Standings) runs() Data {
	cell := func(score *float64) any {
		if score == nil {
			return nil
		}
		return *score
	}
	data := Data{Columns: []string{"agent", "seed", "best", "final", "steps", "seconds"}}
	for _, row := range s.Rows {
		for _, r := range row.Records {
			data.add(row.Label, r.Seed, cell(r.Best), cell(r.Final), r.Steps, r.Seconds)
		}
	}
	return data
}
