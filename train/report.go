package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

// NoEpisode tells the user of a run that has no best episode.
const NoEpisode = "No training episode ended under the environment's own settings, so there is no best episode: " +
	"only the final policy was evaluated."

// NoPolicy tells the user of a result that is [Result.Unsaid].
const NoPolicy = "There is no final policy: the agent's loop has returned none."

// WriteReport writes the folder's report: the first sections, the learning curve, the last sections, and the settings.
func (f *Folder) WriteReport(result *Result, first, last []report.Section) error {
	config := f.run.config
	rows := [][]string{}
	values := config.Values()
	for _, key := range values.Keys() {
		rows = append(rows, []string{key, settings.Text(values[key])})
	}
	sections := slices.Concat(first, []report.Section{f.run.learningSection(result)}, f.run.scalarSections(), last)
	sections = append(sections, report.Section{Title: "Settings", Blocks: []report.Block{
		report.Table{Header: []string{"setting", "value"}, Rows: rows},
	}})
	page := report.Page{Title: config.Agent + " on " + config.Env, Subtitle: config.Command(), Sections: sections}
	return f.update(ReportFile, page.WriteHTML)
}

func (r *Run) learningSection(result *Result) report.Section {
	episodes := r.state.Episodes
	window := max(1, len(episodes)/50)
	each := report.Series{Name: "episode", Style: report.Points}
	mean := report.Series{Name: fmt.Sprintf("mean of %d", window)}
	best := report.Series{Name: "best so far", Style: report.Steps}
	sum, stride := 0.0, 1+len(episodes)/5000
	for i, e := range episodes {
		x := float64(e.Steps)
		sum += e.Score
		if i >= window {
			sum -= episodes[i-window].Score
		}
		last := i == len(episodes)-1
		if i%stride == 0 || last {
			each.X, each.Y = append(each.X, x), append(each.Y, e.Score)
			mean.X, mean.Y = append(mean.X, x), append(mean.Y, sum/float64(min(i+1, window)))
		}
		if !math.IsNaN(e.Best) && (i == 0 || last || e.Best != episodes[i-1].Best) {
			best.X, best.Y = append(best.X, x), append(best.Y, e.Best)
		}
	}
	curve := report.Plot{
		Title: "Learning curve", X: report.Axis{Label: "simulated steps"}, Y: report.Axis{Label: "return"},
		Series: []report.Series{each}, Caption: "Training episodes, with exploration.",
	}
	if best.X != nil {
		curve.Series = append(curve.Series, best)
	}
	if i := slices.IndexFunc(episodes, func(e Episode) bool { return e.Stage == ownStage }); i > 0 {
		curve.Rules = []report.Rule{{Name: "end of the curriculum", At: float64(episodes[i-1].Steps), Vertical: true}}
	}
	if window > 1 {
		curve.Series = append(curve.Series, mean)
	}
	if r.designs() {
		curve.Y.Label = "estimated score"
		curve.Caption += " These and the mean return are the simulation's quick estimates, not converged figures."
	}
	var blocks []report.Block
	if result.Unsaid {
		blocks = append(blocks, report.Warning(NoPolicy))
	} else if result.Final == nil {
		blocks = append(blocks, report.Warning("Training diverged, and was stopped."))
	} else if progress := r.Progress(); progress < 1 {
		warning := fmt.Sprintf("Training was interrupted at %.0f%% of its budget.", 100*progress)
		blocks = append(blocks, report.Warning(warning))
	}
	if result.Final != nil && !result.Competed && !result.Chance {
		blocks = append(blocks, report.Warning(NoEpisode))
	}
	blocks = append(blocks,
		report.Facts{
			{Label: "Mean return", Value: report.Number(result.MeanReturn), Note: "final policy, no exploration"},
			{Label: "Episodes", Value: fmt.Sprint(result.Episodes), Note: fmt.Sprintf("%d steps", result.Steps)},
			{
				Label: "Seconds", Value: fmt.Sprintf("%.1f", result.Seconds),
				Note: fmt.Sprintf("%d updates", result.Updates),
			},
		},
		curve,
	)
	if len(r.Evaluations()) > 0 {
		blocks = append(blocks, r.evaluationPlot(curve.X, curve.Y))
	}
	if r.stages != nil {
		blocks = append(blocks, r.curriculumTable())
	}
	return report.Section{Title: "Training", Blocks: blocks}
}

func (r *Run) evaluationPlot(x, y report.Axis) report.Plot {
	var line report.Series
	for _, e := range r.Evaluations() {
		line.X, line.Y = append(line.X, float64(e.Steps)), append(line.Y, e.Score)
	}
	line.Color = 1
	points := line
	points.Style = report.Points
	return report.Plot{
		Title: "Evaluation curve", X: x, Y: y, Series: []report.Series{line, points},
		Caption: "The policy without exploration, under the environment's own settings.",
	}
}

func (r *Run) curriculumTable() report.Table {
	keys := r.stages[0].Keys()
	counts := make([]int, 1+len(r.stages))
	for _, e := range r.Episodes() {
		counts[e.Stage]++
	}
	t := report.Table{Header: slices.Concat([]string{"stage"}, keys, []string{"episodes"}), Caption: "The curriculum."}
	for i := range counts {
		stage := (i + 1) % len(counts) // the environment's own comes last
		row, values := []string{fmt.Sprint(i + 1)}, r.stageSettings(stage)
		for _, key := range keys {
			row = append(row, settings.Text(values[key]))
		}
		t.Rows = append(t.Rows, append(row, fmt.Sprint(counts[stage])))
	}
	return t
}

// scalarSections has a plot of each scalar that the agent has logged, if it has any.
func (r *Run) scalarSections() []report.Section {
	var plots []report.Block
	for _, s := range r.Scalars() {
		series := report.Series{Y: s.Means}
		for _, step := range s.Steps {
			series.X = append(series.X, float64(step))
		}
		if len(s.Means) == 0 {
			continue
		} else if len(s.Means) == 1 {
			series.Style = report.Points
		}
		least := slices.Min(s.Means)
		plots = append(plots, report.Plot{
			Title: s.Name, Series: []report.Series{series}, X: report.Axis{Label: "simulated steps"},
			Y: report.Axis{Label: s.Name, Log: least > 0 && slices.Max(s.Means) > 300*least},
		})
	}
	if plots == nil {
		return nil
	}
	return []report.Section{{Title: "What the agent logged", Blocks: plots}}
}
