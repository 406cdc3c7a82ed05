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
	return report.Page{Title: "Agents on " + s.Rows[0].Config.Env, Subtitle: command, Sections: []report.Section{
		{Title: "Result", Blocks: append(results, s.scores())},
		{Title: s.curveName(), Blocks: []report.Block{
			s.curves("simulated steps", func(p Point) float64 { return float64(p.Steps) }),
			s.curves("seconds", func(p Point) float64 { return p.Seconds }),
		}},
		{Title: "Commands", Blocks: []report.Block{commands}},
	}}
}

func (s *Standings) curveName() string {
	if s.chance() {
		return "The policy"
	}
	return "Best so far"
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
	add := func(series *report.Series, x int, f Figure) {
		series.X, series.Y = append(series.X, float64(x)), append(series.Y, f.Mean)
		series.Low, series.High = append(series.Low, f.Low), append(series.High, f.High)
	}
	for i, row := range s.Rows {
		plot.X.Names = append(plot.X.Names, row.Label)
		add(&best, i, row.Best)
		if row.Records[0].Learns {
			add(&final, i, row.Final)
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

// curves plots each contestant's best so far against a cost.
func (s *Standings) curves(unit string, cost func(Point) float64) report.Plot {
	plot := s.plot(s.curveName()+" against "+unit,
		"The interquartile mean, in a band from the worst seed to the best. "+
			"These are the training's own quick estimates.",
		report.Axis{Label: unit, Log: true})
	for _, row := range s.Rows {
		series := report.Series{Name: row.Label}
		records := slices.DeleteFunc(slices.Clone(row.Records), func(r Record) bool { return r.Curve == nil })
		start, end := 0.0, 0.0 // from when every seed has an episode
		for _, r := range records {
			start, end = max(start, cost(r.Curve[0])), max(end, cost(Point{Steps: r.Steps, Seconds: r.Seconds}))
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
				reached := sort.Search(len(r.Curve), func(i int) bool { return cost(r.Curve[i]) > x })
				values = append(values, r.Curve[max(0, reached-1)].Estimate)
			}
			series.Y = append(series.Y, metrology.InterquartileMean(values))
			series.Low, series.High = append(series.Low, slices.Min(values)), append(series.High, slices.Max(values))
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}
