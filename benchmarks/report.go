package benchmarks

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/report"
)

func (s *Standings) page(command string) report.Page {
	var results []report.Block
	for _, table := range s.Tables() {
		results = append(results, table)
	}
	commands := report.Table{Header: []string{"agent", "its first run"}}
	for _, row := range s.Rows {
		commands.Rows = append(commands.Rows, []string{row.Label, row.Config.Command()})
	}
	sections := []report.Section{{Title: "Result", Blocks: append(results, s.scores())}}
	sections = s.withCurves(sections, "Best so far", func(r Record) []Point { return r.Curve })
	sections = s.withCurves(sections, "Greedy policy", func(r Record) []Point {
		if !r.Learns && !r.Chance {
			return nil
		}
		return r.Policy
	})
	return report.Page{
		Title: "Agents on " + s.Rows[0].Config.Env, Subtitle: command,
		Sections: append(sections, report.Section{Title: "Commands", Blocks: []report.Block{commands}}),
	}
}

// withCurves adds a section with a curve against steps and against seconds, if any run has it.
func (s *Standings) withCurves(sections []report.Section, name string, curve func(Record) []Point) []report.Section {
	bySteps := s.curves(name, curve, "simulated steps", func(p Point) float64 { return float64(p.Steps) })
	if bySteps.Series == nil {
		return sections
	}
	bySeconds := s.curves(name, curve, "seconds", func(p Point) float64 { return p.Seconds })
	return append(sections, report.Section{Title: name, Blocks: []report.Block{bySteps, bySeconds}})
}

// plot has the axis of the scores, and the baseline.
func (s *Standings) plot(title, caption string, x report.Axis) report.Plot {
	plot := report.Plot{Title: title, Caption: caption, X: x, Y: report.Axis{Label: "score"}}
	first := s.Rows[0]
	plot.Y.Label = cmp.Or(first.objective(), plot.Y.Label)
	if !math.IsNaN(first.TwoPath()) {
		plot.Rules = []report.Rule{{Name: "two-path baseline", At: first.TwoPath()}}
	}
	if !math.IsNaN(first.fixed()) {
		plot.Rules = []report.Rule{{Name: "best fixed protocol", At: first.fixed()}}
	}
	return plot
}

func (s *Standings) scores() report.Plot {
	plot := s.plot("Scores", "Interquartile means, with 95% intervals. Only a learner has a final policy.",
		report.Axis{})
	best := report.Series{Name: "best episode", Style: report.Bars}
	final := report.Series{Name: "final policy", Style: report.Bars}
	for i, row := range ranked(s.Rows) {
		plot.X.Names = append(plot.X.Names, row.Label)
		row.Best.addTo(&best, float64(i))
		if row.Records[0].Learns {
			row.Final.addTo(&final, float64(i))
		}
	}
	plot.Series = []report.Series{best}
	if final.X != nil {
		plot.Series = append(plot.Series, final)
	}
	if s.chance() {
		best.Name, plot.Caption = final.Name, "Interquartile means, with 95% intervals."
		plot.Series = []report.Series{best}
	}
	return plot
}

// curves plots a curve of each contestant that has it against a cost.
func (s *Standings) curves(name string, curve func(Record) []Point, unit string, cost func(Point) float64) report.Plot {
	plot := s.plot(name+" against "+unit,
		"The interquartile mean, in a band from the worst seed to the best. "+
			"These are the training's own quick estimates.",
		report.Axis{Label: unit, Log: true})
	for i, row := range s.Rows {
		series := report.Series{Name: row.Label, Color: i + 1}
		records := slices.DeleteFunc(slices.Clone(row.Records), func(r Record) bool { return curve(r) == nil })
		if len(records) == 0 {
			continue
		}
		start, end := 0.0, 0.0 // from when every seed has a point
		for _, r := range records {
			start, end = max(start, cost(curve(r)[0])), max(end, cost(Point{Steps: r.Steps, Seconds: r.Seconds}))
		}
		if end < 1.2*start { // one round, which a line would not show
			series.Style, series.X = report.Points, []float64{end}
		} else if start > 0 {
			series.X = floats.LogSpan(make([]float64, 200), start, end)
			series.X[0], series.X[len(series.X)-1] = start, end // without rounding
		}
		for _, x := range series.X {
			var values []float64
			for _, r := range records {
				points := curve(r)
				reached := sort.Search(len(points), func(i int) bool { return cost(points[i]) > x })
				values = append(values, points[max(0, reached-1)].Estimate)
			}
			series.Y = append(series.Y, metrology.InterquartileMean(values))
			series.Low, series.High = append(series.Low, slices.Min(values)), append(series.High, slices.Max(values))
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}
