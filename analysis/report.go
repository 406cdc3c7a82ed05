package analysis

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
)

// A scale is a unit for an axis: recoil units, or a laboratory's.
type scale struct {
	unit   string
	factor float64 // from recoil units
}

func (s scale) axis(quantity string) report.Axis {
	return report.Axis{Label: quantity + " (" + s.unit + ")"}
}

func (s scale) of(values []float64) []float64 {
	scaled := slices.Clone(values)
	for i := range scaled {
		scaled[i] *= s.factor
	}
	return scaled
}

func (s scale) text(value float64) string { return report.Number(value * s.factor) }

type scales struct{ time, length, omega, frequency, acceleration, momentum scale }

func scalesFor(u *lattice.Units) scales {
	if u == nil {
		return scales{scale{"1/ω_r", 1}, scale{"1/k", 1}, scale{"ω_r", 1}, scale{"ω_r", 1}, scale{"ω_r²/k", 1}, scale{"ħk", 1}}
	}
	const gravity = 9.80665
	return scales{
		time: scale{"ms", 1e3 / u.Recoil()}, length: scale{"µm", 1e6 / u.Wavenumber()}, omega: scale{"rad/s", u.Recoil()},
		frequency: scale{"kHz", u.RecoilHertz() / 1e3}, acceleration: scale{"mrad of tilt", 1e3 * u.Acceleration() / gravity},
		momentum: scale{"µm/s", 2e6 * u.Recoil() / u.Wavenumber()},
	}
}

func logarithmic(a report.Axis) report.Axis {
	a.Log = true
	return a
}

var fisherAxis = report.Axis{Label: "Fisher information (I_Sagnac)"}

// The names of a study's subjects.
const (
	ownName      = "protocol"
	baselineName = "two-path"
)

// A study makes the sections of a report.
type study struct {
	*Summary
	scales
	subjects []subject // the protocol, and then the baseline if there is one
}

// Report returns the sections of the full report: what the protocol does, its range, estimation from atoms, and how it
// stands up to errors, each beside the baseline. Axes are in SI units if units is not nil. Progress gets the share
// of the work that is done, from any goroutine.
func (s *Summary) Report(ctx context.Context, units *lattice.Units, progress func(done float64)) ([]report.Section, error) {
	drafts := []subject{{ownName, lattice.Simulation{Protocol: s.Protocol, Physics: s.Physics}}}
	if s.TwoPath != nil {
		drafts = append(drafts, subject{baselineName, lattice.Simulation{Protocol: s.TwoPath.Protocol, Physics: s.Physics}}.at(s.TwoPath.Omega))
	}
	subjects, err := mapOver(ctx, drafts, func(draft subject) (subject, error) {
		full, err := newSubject(draft.name, draft.Protocol, draft.Physics)
		if err != nil {
			return subject{}, err
		}
		return full.lean(), nil
	})
	if err != nil {
		return nil, err
	}
	type part func(context.Context) ([]report.Section, error)
	st, done := &study{s, scalesFor(units), subjects}, atomic.Int32{}
	parts := []part{st.motion, st.rotation, st.robustness, st.impostors}
	sections, err := mapOver(ctx, parts, func(build part) ([]report.Section, error) {
		defer func() { progress(float64(done.Add(1)) / float64(len(parts))) }()
		return build(ctx)
	})
	return slices.Concat(sections...), err
}

const (
	phaseTitle   = "Shaking protocol"
	densityTitle = "Density: "
	fisherTitle  = "Fisher information against rotation"
	spreadTitle  = "Spread against atom number"
)

// MainPlots picks from a page with a [Summary.Report] the four plots that tell its story. A picture has no captions,
// so their titles name the control and the read-out.
func (s *Summary) MainPlots(page report.Page) (plots []report.Plot) {
	readout := " (" + s.Physics.ReadoutName() + ")"
	suffixes := map[string]string{phaseTitle: "", densityTitle + ownName: "", fisherTitle: readout, spreadTitle: readout}
	if s.Control() != "" {
		suffixes[phaseTitle] = " (" + s.Control() + ")"
	}
	for _, plot := range page.Plots() {
		if suffix, main := suffixes[plot.Title]; main {
			plot.Title += suffix
			plots = append(plots, plot)
		}
	}
	return plots
}

// Headline returns the main figures and the table of read-outs, for the top of a page.
func (s *Summary) Headline() []report.Block {
	var facts report.Facts
	for _, r := range s.Readings {
		fact := report.Fact{Label: r.Label, Value: report.Number(r.Fisher), Note: "I_Sagnac"}
		if r.TwoPath != nil {
			fact.Note += "; two-path " + report.Number(r.TwoPath.Fisher)
		}
		facts = append(facts, fact)
	}
	rows := s.Rows()
	return []report.Block{facts, report.Table{Caption: s.Caption(), Header: rows[0], Rows: rows[1:]}}
}

// Plots returns φ(t) and the final momentum distribution, which cost no simulation.
func (s *Summary) Plots() []report.Block { return s.plots(scalesFor(nil)) }

// plots sets any other populations beside the protocol's.
func (s *Summary) plots(units scales, beside ...report.Series) []report.Block {
	phase := report.Plot{
		Title: phaseTitle, X: units.time.axis("time t"), Y: report.Axis{Label: "lattice phase φ (rad)"},
		Series: []report.Series{{Name: ownName, X: units.time.of(s.Protocol.Times), Y: s.Protocol.Phases}},
	}
	if s.Control() != "" {
		phase.Caption = capital(s.Control()) + "."
	}
	if s.TwoPath != nil {
		p := s.TwoPath.Protocol
		phase.Series = append(phase.Series, report.Series{Name: baselineName, X: units.time.of(p.Times), Y: p.Phases})
	}
	w := s.Wave
	final := report.Plot{Title: "Final momentum distribution", X: report.Axis{Label: "momentum p (ħk)"}, Y: report.Axis{Label: "population"}}
	first, end := occupied(w.Populations())
	final.X.Min, final.X.Max = float64(2*(first-w.Reach)-1), float64(2*(end-w.Reach)-1)
	populations := report.Plot{Title: "Final populations", X: final.X, Y: final.Y, Caption: "The share of the atoms in each order, at the working point."}
	populations.Series = append([]report.Series{populationBars(ownName, w)}, beside...)
	if len(w.Q) == 1 {
		final.Series, final.Caption = populations.Series, populations.Caption
		return []report.Block{phase, final}
	}
	final.Y.Label, final.Caption = "probability density (1/ħk)", "Interference lies in the fine structure of each order, or in the orders' totals if the paths close."
	for _, view := range []lattice.Physics{{Readout: lattice.Momentum, SigmaP: s.Physics.SigmaP}, {Resolution: lattice.CameraResolution}} {
		o := w.Measure(view)
		final.Series = append(final.Series, report.Series{Name: view.ReadoutName(), X: o.Momentum, Y: scale{factor: 1 / o.Width}.of(o.P)})
	}
	return []report.Block{phase, final, populations}
}

func populationBars(name string, w *lattice.Wave) report.Series {
	return report.Series{Name: name, Style: report.Bars, X: orderMomenta(w.Reach), Y: w.Populations()}
}

func orderMomenta(reach int) []float64 { return evenly(2*reach+1, float64(-2*reach), float64(2*reach)) }

// occupied returns the range of the orders that are worth showing.
func occupied(populations []float64) (first, end int) {
	shown := func(p float64) bool { return p > 2e-3 }
	first, end = max(slices.IndexFunc(populations, shown), 0), len(populations)
	for end > first+1 && !shown(populations[end-1]) {
		end--
	}
	return max(first-1, 0), min(end+1, len(populations))
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// heat lays out columns of values, one for each x.
func heat(label string, x, y []float64, columns [][]float64) *report.Heat {
	h := &report.Heat{
		Grid: report.Grid{Label: label, Rows: len(y), Cols: len(x), Values: make([]float64, len(x)*len(y))},
		X0:   x[0], X1: x[len(x)-1], Y0: y[0], Y1: y[len(y)-1],
	}
	for col, column := range columns {
		for row, value := range column {
			h.Values[row*h.Cols+col] = value
		}
	}
	return h
}

// perSubject returns a series for each subject, with f at each of the values.
func (st *study) perSubject(ctx context.Context, values []float64, unit scale, f func(s subject, value float64) (float64, error)) (series []report.Series, err error) {
	for _, s := range st.subjects {
		y, err := mapOver(ctx, values, func(value float64) (float64, error) { return f(s, value) })
		if err != nil {
			return nil, err
		}
		series = append(series, report.Series{Name: s.name, X: unit.of(values), Y: y})
	}
	return series, nil
}

// orBeyond shows a value of Ω that was searched for, which is NaN if the search found none.
func (st *study) orBeyond(omega float64) string {
	if math.IsNaN(omega) {
		return "– (none found)"
	}
	return st.omega.text(omega)
}
