package page

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
)

// PlaneTable sets the two models' Fisher information side by side. Its caption has the other figures.
func PlaneTable(p *analysis.Plane) report.Table {
	t := report.Table{Header: []string{"read-out", "2D, real belt", "1D, ideal belt"}}
	for _, view := range p.Model.Sensor().Views(p.Model.Apparatus) {
		t.Rows = append(t.Rows, []string{view.String(), number(p.Fisher[view.Key]), number(p.Model.Figure(view.Key))})
	}
	t.Caption = fmt.Sprintf("%s at Ω = %g, with the %s belt at depth %g and σ_p = %g. "+
		"Of the atoms, %.1f%% fall off it.\n"+
		"Schmidt weights %.4f; the leading singular value is %.4f.\n"+
		"The distribution of p_x differs from the 1D model's by %.3f, and from the leading component's by %.3f "+
		"(total variation).", Objective(p.Model), p.Model.Omega, p.Belt.Kind, p.Belt.Depth, p.Belt.SigmaP,
		100*p.FellOff, p.Weights[:min(len(p.Weights), 5)], math.Sqrt(p.Weights[0]), p.ModelDistance, p.LeadingDistance)
	return t
}

func planeSection(p *analysis.Plane, units *protocol.Units) report.Section {
	length := scalesFor(units).length
	blocks := append([]report.Block{PlaneTable(p)}, alongX(p, length)...)
	position, momentum := beltPlots(p.Model.Belt(p.Model.Duration), p.Check, scalesFor(units), &p.Ride)
	position.Title += ", in 2D"
	momentum.Title += ", in 2D"
	at, all := perSite(p.Y.At, p.Y.All)
	return report.Section{Title: "Two dimensions", Blocks: append(blocks, position, momentum,
		report.Plot{
			Title: "Position along y, in 2D", X: length.axis("position y"),
			Y:       report.Axis{Label: "|ψ|² (k)", Log: true, Min: 1e-6, Max: 2 * floats.Max(all)},
			Series:  []report.Series{{X: length.of(at), Y: all}},
			Caption: "The belt has brought its atoms back to y = 0. The rest fell off.",
		},
		report.Plot{
			Title: "Schmidt weights", X: report.Axis{Label: "component"}, Y: report.Axis{Label: "weight", Log: true},
			Series: []report.Series{{Style: report.Points, Y: p.Weights}},
		})}
}

func alongX(p *analysis.Plane, length scale) []report.Block {
	three := func(style report.Style, at, all, leading []float64, model analysis.Curve) []report.Series {
		return []report.Series{
			{Name: "1D model", Style: style, X: model.X, Y: model.Y},
			{Name: "leading Schmidt component", Style: style, X: at, Y: leading, Color: 3},
			{Name: "2D", Style: style, X: at, Y: all, Color: 2},
		}
	}
	m := p.Momentum
	within := func(limit float64, style report.Style, unit scale) []report.Series {
		first, _ := slices.BinarySearch(m.At, -limit)
		end, _ := slices.BinarySearch(m.At, limit)
		model := analysis.Curve{X: m.At[first:end], Y: unit.of(p.ModelMomentum[first:end])}
		return three(style, model.X, unit.of(m.All[first:end]), unit.of(m.Leading[first:end]), model)
	}
	whole := report.Plot{
		Title: "Momentum along x, in 2D", X: report.Axis{Label: "momentum p_x (ħk)", Min: -11, Max: 11},
	}
	if p.Model.SigmaP == 0 {
		whole.Y.Label, whole.Series = "population", within(math.Inf(1), report.Bars, plain)
		return []report.Block{whole}
	}
	density := scale{factor: 1 / (m.At[1] - m.At[0])}
	whole.Y.Label, whole.Series = "probability density (1/ħk)", within(11, report.Line, density)
	at, all := perSite(p.X.At, p.X.All)
	_, leading := perSite(p.X.At, p.X.Leading)
	model := analysis.Curve{X: length.of(p.ModelDensity.X), Y: p.ModelDensity.Y}
	return []report.Block{whole, report.Plot{
		Title: "Momentum along x near 0, in 2D", X: report.Axis{Label: whole.X.Label}, Y: whole.Y,
		Series: within(2*p.Model.SigmaP, report.Line, density),
	}, report.Plot{
		Title: "Position along x, in 2D", X: length.axis("position x"), Y: report.Axis{Label: "|ψ|² (k)"},
		Series: three(report.Line, length.of(at), all, leading, model),
	}}
}

// perSite averages a distribution over each period of the lattice, and makes it a density.
func perSite(at, p []float64) (centres, density []float64) {
	points := int(math.Round(math.Pi / (at[1] - at[0])))
	for i := 0; i+points <= len(at); i += points {
		centres, density = append(centres, (at[i]+at[i+points-1])/2), append(density, floats.Sum(p[i:i+points])/math.Pi)
	}
	return centres, density
}
