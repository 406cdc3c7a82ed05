package twin

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/report"
)

// Report lays out a result of this model. If the seconds for which the forces acted are known, and so not zero,
// responses are shown against the impulse.
func (m *Model) Report(ctx context.Context, r *Result, pushTime float64) (report.Page, error) {
	page := report.Page{
		Title: "Force sensing",
		Subtitle: fmt.Sprintf("A twin of %d force-free shots, evaluated on %d others and on shots under a force. "+
			"One cycle takes %g s.",
			m.Training.Shots, len(r.trial.Free.Shots), r.trial.Cycle),
		Sections: []report.Section{
			{Title: "Sensitivity", Blocks: m.summary(r)},
			{Title: "Response and stability", Blocks: []report.Block{r.responsePlot(pushTime), r.allanPlot()}},
			{Title: "Scores", Blocks: r.histograms()},
			{Title: "Real and generated shots", Blocks: m.gallery(r.trial.Free.Shots)},
			{Title: "Where the anomaly lies", Blocks: m.anomalyMaps(ctx, r.trial)},
		},
	}
	if r.Simulated {
		page.Title += ", simulated"
	}
	var training []report.Block
	if r.Curve != nil {
		training = append(training, r.curvePlot())
	}
	if g := m.Training.GAN; g != nil {
		training = append(training, g.plot())
	}
	if training != nil {
		page.Sections = append(page.Sections, report.Section{Title: "Training", Blocks: training})
	}
	return page, ctx.Err()
}

func (m *Model) summary(r *Result) (blocks []report.Block) {
	if r.Simulated {
		blocks = append(blocks,
			report.Warning("These shots are simulated. The figures describe the simulator, and no experiment."))
	}
	for _, fault := range m.Training.Faults() {
		blocks = append(blocks, report.Warning("In training, "+fault+"."))
	}
	if n := len(r.LeftOut); n > 0 {
		blocks = append(blocks, report.Warning(fmt.Sprintf("Shots left out: %d. The first: %s.", n, r.LeftOut[0])))
	}
	var facts report.Facts
	for _, s := range r.Detectors {
		facts = append(facts, report.Fact{Label: s.Detector, Value: s.valueText(), Note: "N/√Hz"})
	}
	blocks = append(blocks, facts)
	for _, table := range r.Tables() {
		blocks = append(blocks, table)
	}
	note := "An anomaly score (gan, pca, pca_focused) has no sign, and grows as the square of a weak force. " +
		"Its S holds at the force shown, and is worse below it. " +
		"Where the Allan deviation turns, the intervals allow for drift between the sets."
	if m.nets != nil {
		note += fmt.Sprintf(" The score of gan has λ = %.2f.", m.lambda())
	}
	return append(blocks, report.Text(note))
}

func colour(detector string) int { return 1 + slices.Index(allDetectors, detector) }

func (r *Result) responsePlot(pushTime float64) report.Plot {
	plot := report.Plot{
		Title: "Response against impulse",
		Caption: "Points with standard errors. A line joins those over which ∂q/∂F is constant within 15%. " +
			"A quadratic response is twice as steep here as a proportional one.",
		X: report.Axis{Label: "|force|, which is the impulse over the push time (N)", Log: true},
		Y: report.Axis{Label: "|shift| (σ₀)", Log: true},
	}
	unit := 1.0
	if pushTime > 0 {
		plot.X.Label, unit = "|impulse| (N·s)", pushTime
	}
	for _, s := range r.Detectors {
		points := report.Series{Name: s.Detector, Style: report.Points, Color: colour(s.Detector)}
		for _, response := range s.Responses {
			shift := math.Abs(response.Shift)
			points.X, points.Y = append(points.X, unit*math.Abs(response.Force)), append(points.Y, shift)
			points.Low = append(points.Low, max(shift-response.Error, shift/3))
			points.High = append(points.High, shift+response.Error)
		}
		plot.Series = append(plot.Series, points)
		line := report.Series{Color: points.Color}
		for i, response := range s.Responses {
			if s.Linear != nil && s.Linear.Contains(felt(s.Detector, response.Force)) {
				line.X, line.Y = append(line.X, points.X[i]), append(line.Y, points.Y[i])
			}
		}
		plot.Series = append(plot.Series, line)
	}
	return plot
}

func (r *Result) allanPlot() report.Plot {
	plot := report.Plot{
		Title:   "Overlapping Allan deviation",
		Caption: "Without a force. White noise falls as 1/√τ; a point marks where drift has become as large.",
		X:       report.Axis{Label: "τ (s)", Log: true},
		Y:       report.Axis{Label: "deviation, as a share of one shot's", Log: true},
	}
	white := report.Series{Name: "1/√τ", Style: report.Dashed, Color: len(allDetectors) + 1}
	for _, s := range r.Detectors {
		relative := floats.ScaleTo(make([]float64, len(s.Allan)), 1/s.Allan[0], s.Allan)
		plot.Series = append(plot.Series,
			report.Series{Name: s.Detector, X: s.Times, Y: relative, Color: colour(s.Detector)})
		if s.Turn != nil {
			i := slices.Index(s.Times, *s.Turn)
			plot.Series = append(plot.Series,
				report.Series{
					Style: report.Points, X: s.Times[i : i+1], Y: relative[i : i+1], Color: colour(s.Detector),
				})
		}
		last := s.Times[len(s.Times)-1]
		white.X, white.Y = []float64{s.Times[0], last}, []float64{1, math.Sqrt(s.Times[0] / last)}
	}
	plot.Series = append(plot.Series, white)
	return plot
}

// shown picks the free set and at most three pushes, from the weakest to the strongest, by their place in sets().
func (t Trial) shown() (places []int, labels []string) {
	places, labels = slices.Compact([]int{0, 1, (len(t.Pushes) + 1) / 2, len(t.Pushes)}), []string{"no force"}
	for _, place := range places[1:] {
		labels = append(labels, fmt.Sprintf("%.3g N", t.Pushes[place-1].Force))
	}
	return places, labels
}

func (r *Result) histograms() (blocks []report.Block) {
	places, labels := r.trial.shown()
	for _, s := range r.Detectors {
		low, high := math.Inf(1), math.Inf(-1)
		for _, place := range places {
			scores := r.scores[place][s.Detector]
			low, high = min(low, slices.Min(scores)), max(high, slices.Max(scores))
		}
		plot := report.Plot{
			Title: s.Detector,
			X:     report.Axis{Label: "position (resampled pixels)"}, Y: report.Axis{Label: "share of the shots"},
		}
		if unsigned(s.Detector) {
			plot.X.Label = "anomaly score"
		} else if s.Detector == Matched {
			plot.X.Label = "force (N)"
		}
		for i, place := range places {
			scores := r.scores[place][s.Detector]
			histogram := report.Histogram(labels[i], scores, 60, low, high)
			share := floats.ScaleTo(make([]float64, len(histogram.Y)), 1/float64(len(scores)), histogram.Y)
			histogram.Y, histogram.High = share, share
			plot.Series = append(plot.Series, histogram)
		}
		blocks = append(blocks, plot)
	}
	return blocks
}

func (r *Result) curvePlot() report.Plot {
	plot := report.Plot{
		Title:   "Sensitivity against training shots",
		Caption: "With 95% intervals. A detector has no point where it saw no response.",
		X:       report.Axis{Label: "training shots", Log: true}, Y: report.Axis{Label: "S (N/√Hz)", Log: true},
	}
	for _, detector := range r.Detectors {
		line := report.Series{Name: detector.Detector, Color: colour(detector.Detector)}
		for _, point := range r.Curve {
			if s := find(point.Detectors, line.Name); s.Value != nil {
				line.X, line.Y = append(line.X, float64(point.Shots)), append(line.Y, *s.Value)
				line.Low, line.High = append(line.Low, s.Low), append(line.High, *s.High)
			}
		}
		plot.Series = append(plot.Series, line,
			report.Series{Style: report.Points, X: line.X, Y: line.Y, Color: line.Color})
	}
	return plot
}

func (g *GANTraining) plot() report.Plot {
	line := report.Series{Name: GAN, Color: colour(GAN)}
	for _, check := range g.History {
		line.X, line.Y = append(line.X, float64(check.Step)), append(line.Y, check.Residual)
	}
	return report.Plot{
		Title:   "Held-out residual",
		Caption: fmt.Sprintf("Generated shots vary %.0f%% as much as real ones.", 100*g.Spread),
		X:       report.Axis{Label: "step"}, Y: report.Axis{Label: "mean residual loss", Log: true},
		Series: []report.Series{line},
		Rules: []report.Rule{
			{Name: "linear twin", At: g.LinearResidual}, {Name: "kept", At: float64(g.Kept.Step), Vertical: true},
		},
	}
}
