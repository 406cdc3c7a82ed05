package benchmarks

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/report"
)

const scaledLabel = "score (random 0, record 1)"

func (b *Leaderboard) page(command string) report.Page {
	tables := b.Tables()
	page := report.Page{Title: "Agents on the suite " + b.Suite.ID(), Subtitle: command, Sections: []report.Section{
		{Title: "Result", Blocks: []report.Block{tables[0], b.scores(), b.profiles(), tables[1]}},
	}}
	if b.Pairs != nil {
		page.Sections = append(page.Sections,
			report.Section{Title: "Pair by pair", Blocks: []report.Block{tables[2], b.improvements()}})
	}
	var all []int
	byTask := report.Section{Title: "Task by task"}
	for i, task := range b.Suite.Tasks {
		all = append(all, i)
		byTask.Blocks = append(byTask.Blocks, b.curves("on "+task.Env, []int{i})...)
	}
	page.Sections = append(page.Sections,
		report.Section{Title: "Learning", Blocks: b.curves("over all tasks", all)}, byTask)
	return page
}

func (b *Leaderboard) scores() report.Plot {
	plot := report.Plot{
		Title: "Scores", Caption: "Interquartile means over all tasks, with 95% intervals.",
		Y: report.Axis{Label: scaledLabel},
	}
	for _, e := range b.complete() {
		if n := len(plot.Series); n == 0 || plot.Series[n-1].Name != e.Group.String() {
			plot.Series = append(plot.Series, report.Series{Name: e.Group.String(), Style: report.Bars})
		}
		e.Score.addTo(&plot.Series[len(plot.Series)-1], float64(len(plot.X.Names)))
		plot.X.Names = append(plot.X.Names, e.Label)
	}
	return plot
}

// complete returns the entrants that play every task.
func (b *Leaderboard) complete() []Entrant {
	return slices.DeleteFunc(slices.Clone(b.Entrants), func(e Entrant) bool { return len(e.played()) < len(e.runs) })
}

// line is an entrant's in every plot: dashed if it uses the model, and grey for a floor.
func (b *Leaderboard) line(e Entrant) report.Series {
	const grey, lightGrey = 7, 12
	series := report.Series{Name: e.Label, Color: grey}
	if e.UsesModel {
		series.Style = report.Dashed
	}
	floor := func(e Entrant) bool { return strings.HasPrefix(e.Label+":", floorLabel+":") }
	if floor(e) {
		if e.Label != floorLabel {
			series.Color = lightGrey
		}
		return series
	}
	alike := slices.DeleteFunc(slices.Clone(b.Entrants), func(other Entrant) bool {
		return floor(other) || other.UsesModel != e.UsesModel
	})
	place := slices.IndexFunc(alike, func(other Entrant) bool { return other.Label == e.Label })
	colours := []int{1, 2, 3, 4, 5, 6, 8, 9, 10, 11}
	series.Color = colours[place%len(colours)]
	return series
}

func (b *Leaderboard) profiles() report.Plot {
	plot := report.Plot{
		Title: "Performance profiles", X: report.Axis{Label: scaledLabel},
		Y:       report.Axis{Label: "share of runs above that score"},
		Caption: "A curve that lies above another is better at every threshold. Dashed: agents that use the model.",
	}
	low, high := 0.0, 1.0
	for _, e := range b.complete() {
		scores := slices.Concat(b.strata(e, runScore, e.played())...)
		low, high = min(low, slices.Min(scores)), max(high, slices.Max(scores))
	}
	for _, e := range b.complete() {
		series, strata := b.line(e), b.strata(e, runScore, e.played())
		series.X = floats.Span(make([]float64, 151), low-0.02, high+0.02)
		for _, x := range series.X {
			series.Y = append(series.Y, strata.ShareAbove(x))
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

func (b *Leaderboard) improvements() report.Plot {
	plot := report.Plot{
		Title: "Probability of improvement", Caption: "With 95% intervals. At one half, neither agent is better.",
		Y:     report.Axis{Label: "probability", Min: 0, Max: 1.02},
		Rules: []report.Rule{{At: 0.5}},
	}
	series := report.Series{Style: report.Points}
	for i, p := range b.Pairs {
		plot.X.Names = append(plot.X.Names, p.Agent+" > "+p.Other)
		p.Probability.addTo(&series, float64(i))
	}
	plot.Series = []report.Series{series}
	return plot
}

// curves plots the best so far, and the greedy policy, of the entrants that play these tasks.
func (b *Leaderboard) curves(where string, tasks []int) []report.Block {
	return []report.Block{
		b.curve("Best so far "+where, func(r SuiteRun) []float64 { return r.BestSoFar }, tasks),
		b.curve("Greedy policy "+where, func(r SuiteRun) []float64 { return r.Policy }, tasks),
	}
}

func (b *Leaderboard) curve(title string, values func(SuiteRun) []float64, tasks []int) report.Plot {
	plot := report.Plot{
		Title: title, Y: report.Axis{Label: scaledLabel},
		X: report.Axis{Label: "simulated steps", Max: 1.02 * float64(b.Suite.Steps)},
	}
	if len(tasks) > 1 {
		plot.Caption = "Interquartile means of the training's own quick estimates, " +
			"with 95% intervals for the agents that were asked for."
	}
	for _, e := range b.Entrants {
		if slices.ContainsFunc(tasks, func(task int) bool { return e.runs[task] == nil }) {
			continue
		}
		series := b.line(e)
		for point := range curvePoints {
			value := func(r SuiteRun) float64 { return curveAt(values(r), point) }
			strata := b.strata(e, value, tasks)
			mean, steps := strata.InterquartileMean(), float64(b.Suite.Steps/curvePoints*(point+1))
			switch {
			case math.IsNaN(mean): // not every run has a point yet
			case !e.asked:
				series.X, series.Y = append(series.X, steps), append(series.Y, mean)
			case len(tasks) == 1: // the seeds' range says more than an interval from so few
				Figure{mean, metrology.Interval{Low: slices.Min(strata[0]), High: slices.Max(strata[0])}}.
					addTo(&series, steps)
				plot.Caption = "A band reaches from the worst seed to the best."
			default:
				b.aggregate(e, value, tasks).addTo(&series, steps)
			}
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

// curveAt is NaN before a run's curve starts.
func curveAt(curve []float64, point int) float64 {
	if i := point - (curvePoints - len(curve)); i >= 0 {
		return curve[i]
	}
	return math.NaN()
}
