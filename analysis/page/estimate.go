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
var EstimateFiles = regexp.MustCompile(`^(posterior|counts-and-the-model)\.`)

// EstimateTable shows an estimate in recoil units, and in SI units too if units is not nil.
func EstimateTable(e *lab.Estimate, units *protocol.Units) report.Table {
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
	if len(e.Peaks) == 1 {
		add(in[0].Symbol, e.Value)
	} else {
		for _, peak := range e.Peaks[:min(len(e.Peaks), mostPeaks)] {
			add(fmt.Sprintf("peak with %.0f%% of the probability", 100*peak.Mass), peak.At)
		}
	}
	add("standard deviation", e.Deviation)
	add(fmt.Sprintf("%g%% credible interval", 100*lab.CredibleLevel), e.Interval.Low, e.Interval.High)
	add("flat prior", e.Prior.Low, e.Prior.High)
	t.Caption = fmt.Sprintf(
		"Atoms: %s, each worth %s %s. The model's own counts would fit this badly with a chance of %.2g.",
		number(e.Atoms), number(e.Fisher), e.Sensor.Unit, e.FitChance)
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
	momenta := make([]float64, e.Counts.Count)
	for bin := range momenta {
		momenta[bin] = e.Counts.Centre(bin)
	}
	style := report.Line
	if e.Counts.Width >= 1 {
		style = report.Bars
	}
	fit := report.Plot{
		Title: "Counts and the model", X: report.Axis{Label: "momentum p (ħk)"}, Y: report.Axis{Label: "atoms"},
		Series: []report.Series{
			{Name: "counted", Style: style, X: momenta, Y: e.Counts.Atoms},
			{Name: "model, at the most probable " + q.Symbol, Style: style, X: momenta, Y: e.Expected},
		},
	}
	blocks = append(blocks, EstimateTable(e, units), posterior, fit)
	return report.Page{Title: capital(q.Name) + " from " + counts, Sections: []report.Section{{Blocks: blocks}}}
}
