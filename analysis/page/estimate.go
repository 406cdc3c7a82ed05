package page

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
)

// EstimateFiles matches the files of an estimate's plots, before they are made.
var EstimateFiles = regexp.MustCompile(`^(posterior|counts-and-the-model|shot-by-shot|allan-deviation)\.`)

// EstimateTables show an estimate, and any nuisances and Allan deviation. They have SI units too, if units is not nil.
func EstimateTables(e *lab.Estimate, units *protocol.Units) []report.Table {
	tables := []report.Table{estimateTable(e, units)}
	if len(e.Nuisances) > 0 {
		t := settingsTable(e.Nuisances, units)
		t.Caption = "Fitted along."
		if len(e.Shots) > 1 {
			t.Header, t.Caption = append(t.Header, "scatter, in recoil units"), "Fitted along, in each shot."
			for i, f := range e.Nuisances {
				t.Rows[i] = append(t.Rows[i], fmt.Sprintf("%.2g", f.Scatter))
			}
		}
		tables = append(tables, t)
	}
	if allan := e.Allan(0); len(allan) > 0 {
		q, time := sensedBy(e.Sensor, units), shotTime(units)
		t := report.Table{
			Header:  []string{time.label("averaged over"), q.label("Allan deviation")},
			Caption: "White noise falls as the root of the time, and a drift rises.",
		}
		for _, point := range allan {
			t.Rows = append(t.Rows, []string{time.text(float64(point.Shots)), q.text(point.Deviation)})
		}
		tables = append(tables, t)
	}
	return tables
}

// shotTime counts shots, or seconds if the cycle is known.
func shotTime(units *protocol.Units) scale {
	if cycle := lab.Cycle(units); cycle > 0 {
		return scale{"s", cycle}
	}
	return scale{"shots", 1}
}

func estimateTable(e *lab.Estimate, units *protocol.Units) report.Table {
	const mostPeaks = 6
	in := []sensed{sensedBy(e.Sensor, nil)}
	if units != nil {
		in = append(in, sensedBy(e.Sensor, units))
	}
	t := report.Table{Header: []string{""}}
	for _, q := range in {
		t.Header = append(t.Header, q.unit)
	}
	add := func(name string, values ...float64) {
		row := []string{name}
		for _, q := range in {
			cell := digits(values[0]*q.factor, e.Deviation*q.factor)
			if len(values) > 1 {
				cell += " to " + digits(values[1]*q.factor, e.Deviation*q.factor)
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	switch {
	case !e.Fits:
		add(in[0].Symbol+", not to be trusted", e.Value)
	case len(e.Peaks) == 1:
		add(in[0].Symbol, e.Value)
	default:
		for _, peak := range e.Peaks[:min(len(e.Peaks), mostPeaks)] {
			add(fmt.Sprintf("peak with %.0f%% of the probability", 100*peak.Mass), peak.At)
		}
	}
	if e.Fits {
		add("standard deviation", e.Deviation)
		add(fmt.Sprintf("%g%% credible interval", 100*lab.CredibleLevel), e.Interval.Low, e.Interval.High)
	} else {
		add("error, from the misfit", e.Deviation)
	}
	if len(e.Shots) > 1 {
		add(fmt.Sprintf("scatter of the %d shots", len(e.Shots)), e.Scatter)
	}
	if e.Zero != nil {
		add("the reference, taken off", e.Zero.Value)
	}
	add("flat prior", e.Prior.Low, e.Prior.High)
	t.Caption = fmt.Sprintf(
		"Atoms: %s, each worth %s %s. The model's own counts would fit this badly with a chance of %.2g.",
		number(e.Atoms), number(e.Fisher), e.Sensor.Unit, e.FitChance)
	if e.Simulated {
		t.Caption += " The counts are simulated."
	}
	return t
}

// digits writes a value to a hundredth of a standard deviation, and to three digits at least.
func digits(value, deviation float64) string {
	count := min(max(3+math.Floor(math.Log10(math.Abs(value)/deviation)), 3), 12)
	if math.IsNaN(count) {
		count = 3
	}
	return strconv.FormatFloat(value, 'g', int(count), 64)
}

// Estimate returns the page of an estimate from the named counts: its table, its posterior and the fit.
func Estimate(e *lab.Estimate, units *protocol.Units, counts string) report.Page {
	var blocks []report.Block
	for _, warning := range e.Warnings {
		blocks = append(blocks, report.Warning(capital(warning)+"."))
	}
	q := sensedBy(e.Sensor, units)
	posterior := report.Plot{
		Title: "Posterior", X: q.ownAxis(), Y: posteriorAxis, Caption: "The rules bound the credible interval.",
		Series: []report.Series{posteriorSeries("", e.Posterior, q.scale)},
		Rules: []report.Rule{
			{At: q.factor * e.Interval.Low, Vertical: true}, {At: q.factor * e.Interval.High, Vertical: true},
		},
	}
	posterior.X.Min = q.factor * max(e.Prior.Low, e.Interval.Low-3*e.Deviation)
	posterior.X.Max = q.factor * min(e.Prior.High, e.Interval.High+3*e.Deviation)
	momenta := make([]float64, e.Bins.Count)
	for bin := range momenta {
		momenta[bin] = e.Bins.Centre(bin)
	}
	style := report.Line
	if e.Bins.Width >= 1 {
		style = report.Bars
	}
	fit := report.Plot{
		Title: "Counts and the model", X: report.Axis{Label: "momentum p (ħk)"}, Y: report.Axis{Label: "atoms"},
		Series: []report.Series{
			{Name: "counted", Style: style, X: momenta, Y: e.Counted},
			{Name: "model, at its best fit", Style: style, X: momenta, Y: e.Expected},
		},
	}
	for _, table := range EstimateTables(e, units) {
		blocks = append(blocks, table)
	}
	blocks = append(append(blocks, posterior, fit), seriesPlots(e, q, shotTime(units))...)
	return report.Page{Title: capital(q.Name) + " from " + counts, Sections: []report.Section{{Blocks: blocks}}}
}

// seriesPlots show the shots against time, and their Allan deviation, as far as there are enough of them.
func seriesPlots(e *lab.Estimate, q sensed, time scale) (plots []report.Block) {
	if len(e.Shots) < 2 {
		return nil
	}
	shots, variance := report.Series{Style: report.Points}, 0.0
	for _, shot := range e.Shots {
		own := shot.Fitted[0]
		shots.X, shots.Y = append(shots.X, shot.Cycle*time.factor), append(shots.Y, own.Value*q.factor)
		shots.Low = append(shots.Low, (own.Value-own.Deviation)*q.factor)
		shots.High = append(shots.High, (own.Value+own.Deviation)*q.factor)
		variance += own.Deviation * own.Deviation / float64(len(e.Shots))
	}
	plots = append(plots, report.Plot{
		Title: "Shot by shot", X: time.axis("time"), Y: q.ownAxis(), Series: []report.Series{shots},
		Rules: []report.Rule{{At: e.Value * q.factor}}, Caption: "The rule is the mean.",
	})
	measured := report.Series{Name: "measured", Style: report.Points}
	white := report.Series{Name: "from the shots' errors", Style: report.Dashed}
	for _, point := range e.Allan(0) {
		measured.X = append(measured.X, float64(point.Shots)*time.factor)
		measured.Y = append(measured.Y, point.Deviation*q.factor)
		white.X, white.Y = measured.X, append(white.Y, math.Sqrt(variance/float64(point.Shots))*q.factor)
	}
	if len(measured.X) < 2 {
		return plots
	}
	return append(plots, report.Plot{
		Title: "Allan deviation", X: logarithmic(time.axis("averaged over")), Y: logarithmic(q.axis("Allan deviation")),
		Series: []report.Series{measured, white},
	})
}
