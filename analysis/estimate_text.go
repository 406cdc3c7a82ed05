package analysis

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/report"
)

// An EstimateInLaboratory is an estimate in rad/s.
type EstimateInLaboratory struct {
	Omega     float64            `json:"omega_rad_s"`
	Deviation float64            `json:"standard_deviation_rad_s"`
	Interval  metrology.Interval `json:"credible_interval_rad_s"`
}

// In returns the estimate in laboratory units, or nil if there are none.
func (e *Estimate) In(units *lattice.Units) *EstimateInLaboratory {
	if units == nil {
		return nil
	}
	recoil := units.Recoil()
	return &EstimateInLaboratory{e.Omega * recoil, e.Deviation * recoil, metrology.Interval{Low: e.Interval.Low * recoil, High: e.Interval.High * recoil}}
}

// Table shows the estimate in ω_r, and in rad/s too if units is not nil.
func (e *Estimate) Table(units *lattice.Units) report.Table {
	const mostPeaks = 6
	t, in := report.Table{Header: []string{"", "ω_r"}}, []scale{scalesFor(nil).omega}
	if units != nil {
		t.Header, in = append(t.Header, "rad/s"), append(in, scalesFor(units).omega)
	}
	add := func(name string, values ...float64) {
		row := []string{name}
		for _, unit := range in {
			cell := e.digits(values[0], unit)
			if len(values) > 1 {
				cell += " to " + e.digits(values[1], unit)
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	if len(e.Peaks) == 1 {
		add("Ω", e.Omega)
	} else {
		for _, peak := range e.Peaks[:min(len(e.Peaks), mostPeaks)] {
			add(fmt.Sprintf("peak with %.0f%% of the probability", 100*peak.Mass), peak.At)
		}
	}
	add("standard deviation", e.Deviation)
	add(fmt.Sprintf("%g%% credible interval", 100*CredibleLevel), e.Interval.Low, e.Interval.High)
	add("flat prior", e.Prior.Low, e.Prior.High)
	t.Caption = fmt.Sprintf("Atoms: %s, each worth %s I_Sagnac. The model's own counts would fit this badly with a chance of %.2g.",
		report.Number(e.Atoms), report.Number(e.Fisher), e.FitChance)
	return t
}

// digits writes a value of Ω to a hundredth of the standard deviation, and to three digits at least.
func (e *Estimate) digits(omega float64, unit scale) string {
	digits := min(max(3+math.Floor(math.Log10(math.Abs(omega)/e.Deviation)), 3), 12)
	if math.IsNaN(digits) {
		digits = 3
	}
	return strconv.FormatFloat(omega*unit.factor, 'g', int(digits), 64)
}

// Blocks shows the estimate, its posterior and the fit. Axes are in SI units if units is not nil.
func (e *Estimate) Blocks(units *lattice.Units) (blocks []report.Block) {
	for _, warning := range e.Warnings {
		blocks = append(blocks, report.Warning(capital(warning)+"."))
	}
	omega := scalesFor(units).omega
	posterior := report.Plot{
		Title: "Posterior", X: omega.axis("rotation rate Ω"), Y: posteriorAxis, Series: []report.Series{posteriorSeries("", e.Posterior, omega)},
		Rules: []report.Rule{{At: omega.factor * e.Interval.Low, Vertical: true}, {At: omega.factor * e.Interval.High, Vertical: true}}, Caption: "The rules bound the credible interval.",
	}
	posterior.X.Min, posterior.X.Max = omega.factor*max(e.Prior.Low, e.Interval.Low-3*e.Deviation), omega.factor*min(e.Prior.High, e.Interval.High+3*e.Deviation)
	seen := e.counts.Atoms
	momenta := make([]float64, len(seen))
	for bin := range momenta {
		momenta[bin] = e.counts.centre(bin)
	}
	style := report.Line
	if e.counts.Width >= 1 {
		style = report.Bars
	}
	fit := report.Plot{
		Title: "Counts and the model", X: report.Axis{Label: "momentum p (ħk)"}, Y: report.Axis{Label: "atoms"},
		Series: []report.Series{{Name: "counted", Style: style, X: momenta, Y: seen}, {Name: "model, at the most probable Ω", Style: style, X: momenta, Y: e.expected}},
	}
	return slices.Concat(blocks, []report.Block{e.Table(units), posterior, fit})
}
