package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gyrogym/gyrogym/report"
)

func (s *Study) page(r Result, command, measure string, more []report.Block) report.Page {
	page := report.Page{Title: "Search for " + s.plan.Config.Agent + " on " + s.plan.Config.Env, Subtitle: command}
	if len(r.Finalists) == 0 {
		warning := report.Warning("No trial has finished.")
		page.Sections = []report.Section{{Title: "Result", Blocks: []report.Block{warning}}}
		return page
	}
	winner := r.Finalists[0]
	shares := importance(s.plan.Space, r.Trials)
	order := count(0, len(shares))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })

	settings := report.Table{
		Header: []string{"setting", "winner", "range", "importance"},
		Caption: "Importance is the share of the variance of the trials' ranks that a setting explains alone, " +
			"beyond chance. It misses settings that matter only together.",
	}
	var cuts []report.Block
	for _, i := range order {
		d := s.plan.Space[i]
		settings.Rows = append(settings.Rows,
			[]string{d.Key, winner.Params[d.Key], d.String(), fmt.Sprintf("%.2f", shares[i])})
		cuts = append(cuts, slice(d, i, r))
	}
	page.Sections = []report.Section{
		{Title: "Result", Blocks: append([]report.Block{
			report.Facts{
				{Label: "Winner on fresh seeds", Value: report.Number(winner.FreshValue()),
					Note: "the figure to expect"},
				{Label: "Winner in the search", Value: report.Number(winner.Value()), Note: "trial " + winner.Name()},
				{Label: "Trials", Value: fmt.Sprint(r.Complete + r.Pruned),
					Note: fmt.Sprintf("%d pruned; %d more failed", r.Pruned, r.Failed)},
				{Label: "Saved by pruning", Value: fmt.Sprintf("%.0f%%", 100*r.Saved), Note: "of the trials' budget"},
			},
			report.Text("A score is " + measure + "."),
			r.FinalistTable(),
		}, more...)},
		{Title: "Search", Blocks: []report.Block{history(r), spending(r)}},
		{Title: "Settings, the most important first", Blocks: append([]report.Block{settings}, cuts...)},
	}
	return page
}

// FinalistTable sets each finalist's score in the search beside those on fresh seeds.
func (r Result) FinalistTable() report.Table {
	table := report.Table{
		Header: []string{"trial", "in the search", "on fresh seeds", "lowest", "highest", "failed seeds"},
		Caption: fmt.Sprintf("Means over the seeds %v in the search, and over the fresh seeds %v.",
			r.TrialSeeds, r.FreshSeeds),
	}
	for _, f := range r.Finalists {
		low, high := math.NaN(), math.NaN()
		if f.FreshScores != nil {
			low, high = slices.Min(f.FreshScores), slices.Max(f.FreshScores)
		}
		table.Rows = append(table.Rows, []string{
			f.Name(), report.Number(f.Value()), report.Number(f.FreshValue()),
			report.Number(low), report.Number(high), fmt.Sprint(f.Failures),
		})
	}
	return table
}

// scatter shows the trials' values against x: a pruned trial's is its estimate when it was stopped.
func scatter(trials []*Trial, x func(*Trial) float64) []report.Series {
	series := []report.Series{
		{Name: "pruned (estimate)", Style: report.Points, Color: 2},
		{Name: "complete", Style: report.Points, Color: 1},
	}
	for _, t := range trials {
		if i := slices.Index([]State{Pruned, Complete}, t.State); i >= 0 {
			_, value := t.standing()
			series[i].X, series[i].Y = append(series[i].X, x(t)), append(series[i].Y, value)
		}
	}
	return slices.DeleteFunc(series, func(s report.Series) bool { return s.X == nil })
}

func history(r Result) report.Plot {
	best := report.Series{Name: "best so far", Style: report.Steps, Color: 3}
	record := math.NaN()
	for _, t := range r.Trials {
		if t.Value() > record || math.IsNaN(record) {
			record = t.Value()
		}
		best.X, best.Y = append(best.X, float64(t.Number)), append(best.Y, record)
	}
	return report.Plot{
		Title: "History", X: report.Axis{Label: "trial"}, Y: report.Axis{Label: "score"},
		Series: append(scatter(r.Trials, func(t *Trial) float64 { return float64(t.Number) }), best),
	}
}

func spending(r Result) report.Plot {
	spent, whole := report.Series{Name: "spent"}, report.Series{Name: "without pruning", Style: report.Dashed}
	var steps, unpruned float64
	for _, t := range r.Trials {
		steps, unpruned = steps+float64(t.Steps), unpruned+float64(t.Steps)
		if t.State == Pruned {
			unpruned += float64(t.Steps) * (1/t.Spent - 1)
		}
		spent.X = append(spent.X, float64(t.Number))
		spent.Y, whole.Y = append(spent.Y, steps), append(whole.Y, unpruned)
	}
	whole.X = spent.X
	return report.Plot{
		Title: "Cost", X: report.Axis{Label: "trial"}, Y: report.Axis{Label: "simulated steps"},
		Series: []report.Series{spent, whole},
	}
}

// slice plots the scores against the space's i-th dimension.
func slice(d Dimension, i int, r Result) report.Plot {
	x := func(t *Trial) float64 {
		if d.Choices != nil { // spread within its choice, so that points do not hide each other
			choice, within := math.Modf(t.point[i] * float64(len(d.Choices)))
			return choice + (within-0.5)/3
		}
		value, _ := strconv.ParseFloat(t.Params[d.Key], 64) // Dimension.at wrote it
		return value
	}
	plot := report.Plot{
		Title: d.Key, X: report.Axis{Label: d.Key, Log: d.Log, Names: d.Choices}, Y: report.Axis{Label: "score"},
		Series: scatter(inSpace(r.Trials), x),
	}
	if winner := r.Finalists[0]; winner.point != nil {
		plot.Rules = []report.Rule{{Name: "winner", At: x(winner.Trial), Vertical: true}}
	}
	return plot
}
