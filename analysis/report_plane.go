package analysis

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/analysis/full2d"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
)

// A Plane is a solution in two dimensions, beside the one-dimensional model's at the same Ω and depth.
type Plane struct {
	Belt       BeltCheck `json:"belt"`
	BeltSigmaP float64   `json:"belt_sigma_p"`
	Weights    []float64 `json:"schmidt_weights"`
	FellOff    float64   `json:"fell_off"`
	Fisher     float64   `json:"fisher"`
	Resolved   float64   `json:"resolved_fisher"`
	Camera     float64   `json:"camera_fisher"`
	Orders     float64   `json:"orders_fisher"`
	// The total variation between the 2D distribution of momentum along x and the 1D model's, or the leading component's.
	ModelDistance   float64 `json:"distance_from_1d"`
	LeadingDistance float64 `json:"distance_from_leading"`

	solved *full2d.Result
	model  subject
	flat   lattice.Figures
	shadow []float64 // the model's distribution, on the solver's momenta
}

// Beside compares a solution of the summary's protocol and physics with the one-dimensional model.
func (s *Summary) Beside(solved *full2d.Result) (*Plane, error) {
	ph := s.Physics.Nominal()
	ph.RejectTilt = false
	result, err := lattice.Score(s.Protocol, ph)
	if err != nil {
		return nil, err
	}
	p := &Plane{
		Belt: CheckBelt(ph, solved.BeltDepth), BeltSigmaP: solved.BeltSigmaP, Weights: solved.Weights, FellOff: solved.FellOff,
		Fisher: solved.Fisher, Resolved: solved.Resolved, Camera: solved.Camera, Orders: solved.Orders,
		solved: solved, flat: result.Figures, model: subject{"", lattice.Simulation{Physics: ph, Protocol: s.Protocol, Grid: result.Grid}},
	}
	at, w := solved.Momentum.At, result.Wave.Refine(16)
	p.shadow = make([]float64, len(at))
	for i, momentum := range at {
		order, point := int(math.Floor(momentum/2+0.5)), 0
		if len(w.Q) > 1 {
			point = int(math.Round((momentum - 2*float64(order) - w.Q[0]) / (w.Q[1] - w.Q[0])))
		}
		if order >= -w.Reach && order <= w.Reach && point >= 0 && point < len(w.Q) {
			c := w.C[(order+w.Reach)*len(w.Q)+point]
			p.shadow[i] = real(c)*real(c) + imag(c)*imag(c)
		}
	}
	floats.Scale(1/floats.Sum(p.shadow), p.shadow)
	p.ModelDistance = floats.Distance(solved.Momentum.All, p.shadow, 1) / 2
	p.LeadingDistance = floats.Distance(solved.Momentum.All, solved.Momentum.Leading, 1) / 2
	return p, nil
}

// Table sets the two models' Fisher information side by side. Its caption has the other figures.
func (p *Plane) Table() report.Table {
	ph := p.model.Physics
	t := report.Table{Header: []string{"read-out", "2D, real belt", "1D, ideal belt"}}
	flat := readouts(ph, p.flat)
	for i, r := range readouts(ph, lattice.Figures{Fisher: p.Fisher, Resolved: p.Resolved, Camera: p.Camera, Orders: p.Orders}) {
		t.Rows = append(t.Rows, []string{r.ReadoutName(), report.Number(r.fisher), report.Number(flat[i].fisher)})
	}
	t.Caption = fmt.Sprintf("Fisher information in I_Sagnac at Ω = %g, with a belt of depth %g and σ_p = %g. Of the atoms, %.1f%% fall off it.\n"+
		"Schmidt weights %.4f; the leading singular value is %.4f.\n"+
		"The distribution of p_x differs from the 1D model's by %.3f, and from the leading component's by %.3f (total variation).",
		ph.Omega, p.Belt.Depth, p.BeltSigmaP, 100*p.FellOff, p.Weights[:min(len(p.Weights), 5)], math.Sqrt(p.Weights[0]), p.ModelDistance, p.LeadingDistance)
	return t
}

// Section shows the solution. Axes are in SI units if units is not nil.
func (p *Plane) Section(units *lattice.Units) (report.Section, error) {
	length, momentum := scalesFor(units).length, p.solved.Momentum
	three := func(style report.Style, at, all, leading, modelAt, model []float64) []report.Series {
		return []report.Series{{Name: "1D model", Style: style, X: modelAt, Y: model}, {Name: "leading Schmidt component", Style: style, X: at, Y: leading, Color: 3},
			{Name: "2D", Style: style, X: at, Y: all, Color: 2}}
	}
	whole := report.Plot{Title: "Momentum along x, in 2D", X: report.Axis{Label: "momentum p_x (ħk)", Min: -11, Max: 11}, Y: report.Axis{Label: "population"}}
	whole.Series = three(report.Bars, momentum.At, momentum.All, momentum.Leading, momentum.At, p.shadow)
	blocks := []report.Block{p.Table(), whole}
	if sigma := p.model.Physics.SigmaP; sigma > 0 {
		density := scale{factor: 1 / (momentum.At[1] - momentum.At[0])}
		lines := func(limit float64) []report.Series {
			first, _ := slices.BinarySearch(momentum.At, -limit)
			end, _ := slices.BinarySearch(momentum.At, limit)
			at := momentum.At[first:end]
			return three(report.Line, at, density.of(momentum.All[first:end]), density.of(momentum.Leading[first:end]), at, density.of(p.shadow[first:end]))
		}
		whole.Y.Label, whole.Series = "probability density (1/ħk)", lines(11)
		zoom := report.Plot{Title: "Momentum along x near 0, in 2D", X: report.Axis{Label: whole.X.Label}, Y: whole.Y, Series: lines(2 * sigma)}
		f, err := p.model.film(2)
		if err != nil {
			return report.Section{}, err
		}
		at, all := perSite(p.solved.X.At, p.solved.X.All)
		_, leading := perSite(p.solved.X.At, p.solved.X.Leading)
		blocks = append(blocks[:1], whole, zoom, report.Plot{
			Title: "Position along x, in 2D", X: length.axis("position x"), Y: report.Axis{Label: "|ψ|² (k)"},
			Series: three(report.Line, length.of(at), all, leading, length.of(f.x), f.density[1]),
		})
	}
	for _, plot := range beltPlots(p.model.Physics.Belt(p.model.Protocol.Duration()), scalesFor(units), &p.solved.Ride) {
		plot.Title += ", in 2D"
		blocks = append(blocks, plot)
	}
	at, all := perSite(p.solved.Y.At, p.solved.Y.All)
	return report.Section{Title: "Two dimensions", Blocks: append(blocks,
		report.Plot{
			Title: "Position along y, in 2D", X: length.axis("position y"), Y: report.Axis{Label: "|ψ|² (k)", Log: true, Min: 1e-6, Max: 2 * floats.Max(all)},
			Series: []report.Series{{X: length.of(at), Y: all}}, Caption: "The belt has brought its atoms back to y = 0. The rest fell off.",
		},
		report.Plot{
			Title: "Schmidt weights", X: report.Axis{Label: "component"}, Y: report.Axis{Label: "weight", Log: true},
			Series: []report.Series{{Style: report.Points, Y: p.Weights}},
		})}, nil
}

// perSite averages a distribution over each period of the lattice, and makes it a density.
func perSite(at, p []float64) (centres, density []float64) {
	points := int(math.Round(math.Pi / (at[1] - at[0])))
	for i := 0; i+points <= len(at); i += points {
		centres, density = append(centres, (at[i]+at[i+points-1])/2), append(density, floats.Sum(p[i:i+points])/math.Pi)
	}
	return centres, density
}
