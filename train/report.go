package train

import (
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

// NoEpisode tells the user of a run that has no best episode.
const NoEpisode = "No training episode ended, so there is no best episode: only the final policy was evaluated."

// WriteReport writes the folder's report: the first sections, the learning curve, the last sections, and the settings.
func (f *Folder) WriteReport(result *Result, first, last []report.Section) error {
	config := f.run.config
	rows := [][]string{}
	values := config.Values()
	for _, key := range values.Keys() {
		rows = append(rows, []string{key, settings.Text(values[key])})
	}
	sections := slices.Concat(first, []report.Section{f.run.learningSection(result)}, last)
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
		if i == 0 || last || e.Best != episodes[i-1].Best {
			best.X, best.Y = append(best.X, x), append(best.Y, e.Best)
		}
	}
	curve := report.Plot{
		Title: "Learning curve", X: report.Axis{Label: "simulated steps"}, Y: report.Axis{Label: "return"},
		Series: []report.Series{each, best}, Caption: "Training episodes, with exploration.",
	}
	if window > 1 {
		curve.Series = append(curve.Series, mean)
	}
	if r.designs() {
		curve.Y.Label = "estimated score"
		curve.Caption += " These and the mean return are the simulation's quick estimates, not converged figures."
	}
	var blocks []report.Block
	if result.Final == nil {
		blocks = append(blocks, report.Warning("Training diverged, and was stopped."))
	} else if progress := r.Progress(); progress < 1 {
		warning := fmt.Sprintf("Training was interrupted at %.0f%% of its budget.", 100*progress)
		blocks = append(blocks, report.Warning(warning))
	}
	if result.Final != nil && result.Episodes == 0 {
		blocks = append(blocks, report.Warning(NoEpisode))
	}
	return report.Section{Title: "Training", Blocks: append(blocks,
		report.Facts{
			{Label: "Mean return", Value: report.Number(result.MeanReturn), Note: "final policy, no exploration"},
			{Label: "Episodes", Value: fmt.Sprint(result.Episodes), Note: fmt.Sprintf("%d steps", result.Steps)},
			{
				Label: "Seconds", Value: fmt.Sprintf("%.1f", result.Seconds),
				Note: fmt.Sprintf("%d updates", result.Updates),
			},
		},
		curve,
	)}
}
