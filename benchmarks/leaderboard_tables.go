package benchmarks

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/report"
)

// decimals formats a scaled score, or a probability.
func decimals(x float64) string { return fmt.Sprintf("%.2f", math.Round(100*x)/100+0) } // never −0

func (f Figure) decimals() string {
	return fmt.Sprintf("%s [%s, %s]", decimals(f.Mean), decimals(f.Low), decimals(f.High))
}

// Tables returns the leaderboard as text: over all tasks, task by task, and pair by pair.
func (b *Leaderboard) Tables() []report.Table {
	overall := report.Table{
		Header:  []string{"group", "rank", "agent", "score", "final policy", "runs"},
		Caption: strings.Join(b.notes(), "\n"),
	}
	byTask := report.Table{Header: []string{"agent"}, Caption: "The interquartile mean of the score on each task."}
	for _, task := range b.Suite.Tasks {
		byTask.Header = append(byTask.Header, task.Env)
	}
	trained := slices.ContainsFunc(b.Entrants, func(e Entrant) bool { return !e.Shipped })
	for i, e := range b.Entrants {
		source := ""
		if trained {
			source = map[bool]string{true: "shipped", false: "trained here"}[e.Shipped]
		}
		overall.Rows = append(overall.Rows,
			append(rankCells(b.Entrants, i), e.Label, e.Score.decimals(), e.Final.decimals(), source))
		cells := []string{e.Label}
		for task, runs := range e.runs {
			if runs == nil {
				cells = append(cells, "absent")
			} else {
				cells = append(cells, decimals(b.onTask(e, task)))
			}
		}
		byTask.Rows = append(byTask.Rows, cells)
	}
	tables := []report.Table{withoutEmptyColumns(overall), byTask}
	if b.Pairs == nil {
		return tables
	}
	pairs := report.Table{
		Header:  []string{"agent", "against", "probability of improvement"},
		Caption: "How often a run of the one scores more than a run of the other on the same task [95% interval].",
	}
	for _, p := range b.Pairs {
		pairs.Rows = append(pairs.Rows, []string{p.Agent, p.Other, p.Probability.decimals()})
	}
	return append(tables, pairs)
}

func (b *Leaderboard) notes() []string {
	s := b.Suite
	notes := []string{
		fmt.Sprintf("Suite %s: interquartile mean [95%% interval] over %d tasks and %d seeds, each of %d steps.",
			s.ID(), len(s.Tasks), s.Seeds, s.Steps),
		"A score is 0 for random and 1 for the record under the same control.",
	}
	for _, e := range b.Entrants {
		if played := len(e.played()); played < len(s.Tasks) {
			notes = append(notes, fmt.Sprintf("%s plays only %d of the tasks: its figures are over those, and it has "+
				"no rank.", e.Label, played))
		}
		var departures []string
		for _, run := range slices.Concat(e.runs...) {
			departures = append(departures, run.Departures...)
		}
		if slices.Sort(departures); departures != nil {
			notes = append(notes, fmt.Sprintf("Not the common task: %s has %s.",
				e.Label, strings.Join(slices.Compact(departures), ", ")))
		}
	}
	return notes
}

// Summary has a row for each entrant, with its score on each task at the end.
func (b *Leaderboard) Summary() Data {
	data := Data{Columns: []string{
		"agent", "suite", "uses_model", "control", "rank", "shipped", "tasks",
		"score", "score_low", "score_high", "final", "final_low", "final_high",
	}}
	for _, task := range b.Suite.Tasks {
		data.Columns = append(data.Columns, task.Env)
	}
	for _, e := range b.Entrants {
		row := []any{
			e.Label, b.Suite.ID(), e.UsesModel, e.Control, rankValue(rank(e, b.Entrants)), e.Shipped, len(e.played()),
			e.Score.Mean, e.Score.Low, e.Score.High, e.Final.Mean, e.Final.Low, e.Final.High,
		}
		for task := range e.runs {
			row = append(row, b.onTask(e, task))
		}
		data.add(row...)
	}
	return data
}

// Improvements has a row for each pair.
func (b *Leaderboard) Improvements() Data {
	data := Data{Columns: []string{"agent", "against", "probability", "probability_low", "probability_high"}}
	for _, p := range b.Pairs {
		data.add(p.Agent, p.Other, p.Probability.Mean, p.Probability.Low, p.Probability.High)
	}
	return data
}

func (b *Leaderboard) runs() Data {
	data := Data{Columns: []string{
		"agent", "seed", suiteColumn, "env", "control", "score", "final", "raw_score", "raw_final", "random", "record",
		"command",
	}}
	for _, e := range b.Entrants {
		for task, runs := range e.runs {
			for _, r := range runs {
				scale := b.Suite.Tasks[task].Scales[r.Control]
				data.add(r.Agent, r.Seed, b.Suite.ID(), r.Env, r.Control, scale.Of(r.Score), scale.Of(r.Final),
					r.Score, r.Final, scale.Random, scale.Record, r.Command)
			}
		}
	}
	return data
}
