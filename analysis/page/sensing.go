package page

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/report"
)

func (st study) fisherPlot(q sensed) report.Plot {
	plot := st.against(q.Name, q.ownAxis(), q.scale, "Read-out: "+st.Sensor().Readout.String()+".",
		func(s *analysis.Subject) analysis.Curve { return s.Range.Fisher })
	plot.Rules = []report.Rule{{Name: "working point", At: q.factor * st.WorkingPoint(), Vertical: true}}
	return plot
}

// fingerprints show the marks that the sensed quantity leaves, like beside like.
func (st study) fingerprints(q sensed) (blocks []report.Block) {
	for _, s := range st.Subjects {
		r := s.Range
		first, end := occupied(r.Populations[len(r.Populations)/2])
		orders := orderMomenta(r.Reach)
		blocks = append(blocks, report.Plot{
			Title: "Populations against " + q.Name + ": " + s.Name, X: q.ownAxis(),
			Y:    report.Axis{Label: "momentum p (ħk)", Min: orders[first] - 1, Max: orders[end-1] + 1},
			Heat: heat("population", q.of(r.Fisher.X), orders, r.Populations),
		})
	}
	if readout := st.Sensor().Readout; st.SigmaP == 0 || readout.Orders && readout.Resolution == 0 {
		return blocks
	}
	for _, s := range st.Subjects {
		r := s.Range
		blocks = append(blocks, report.Plot{
			Title: "Fine structure against " + q.Name + ": " + s.Name,
			X:     q.ownAxis(), Y: report.Axis{Label: "momentum p (ħk)"},
			Heat:    heat("probability density (1/ħk)", q.of(r.Fisher.X), r.Momenta, r.FineStructure),
			Caption: "The strongest order, ideally resolved.",
		})
	}
	return blocks
}

// aliases shows over what range estimates can be trusted.
func (st study) aliases(q sensed) []report.Block {
	ranges := report.Table{
		Header: []string{
			"", q.label("working point"), q.label("figure halves below"), q.label("figure halves above"),
			q.label("first alias"), "atoms to rule it out",
		},
		Caption: "The first alias is the nearest false peak in the likelihood of counts that were taken at the " +
			"working point. It is ruled out when the truth is expected to be a hundred times as likely. " +
			"Aliases are sought within a fringe on either side, and the halving within 64; " +
			"a dip narrower than the steps of the plot can be missed.",
	}
	found := func(value float64) string {
		if math.IsNaN(value) {
			return "– (none found)"
		}
		return q.text(value)
	}
	for _, s := range st.Subjects {
		r := s.Range
		ranges.Rows = append(ranges.Rows, []string{
			s.Name, q.text(s.WorkingPoint()), found(r.Halving.Low), found(r.Halving.High), found(r.Alias),
			report.Number(r.AliasAtoms),
		})
	}
	return []report.Block{report.Plot{
		Title: "Aliases", X: q.axis(q.Symbol + " less the working point"),
		Y: report.Axis{Label: "log odds against " + q.Symbol + ", per atom"},
		Caption: "The Kullback-Leibler divergence from the distribution at the working point. " +
			"A dip away from 0 is an alias.",
		Series: st.each(q.scale, plain, func(s *analysis.Subject) analysis.Curve {
			offsets := slices.Clone(s.Range.Divergence.X)
			floats.AddConst(-s.WorkingPoint(), offsets)
			return analysis.Curve{X: offsets, Y: s.Range.Divergence.Y}
		}),
	}, ranges}
}

func (st study) posteriors(q sensed) (blocks []report.Block) {
	for _, s := range st.Subjects {
		r := s.Reconstruction
		plot := report.Plot{
			Title: "Bayesian reconstruction: " + s.Name, X: q.ownAxis(), Y: posteriorAxis,
			Rules:   []report.Rule{{Name: "truth", At: q.factor * s.WorkingPoint(), Vertical: true}},
			Caption: "One simulated experiment, as its atoms add up. Read-out: " + st.Sensor().Readout.String() + ".",
		}
		if r.BinWidth != 2 {
			plot.Caption += fmt.Sprintf(" Its pixels of %.3g ħk keep %s %s.",
				r.BinWidth, number(r.Fisher), st.Sensor().Unit)
		}
		for i := 0; i < len(r.Atoms); i += 2 {
			plot.Series = append(plot.Series, posteriorSeries("N = "+number(r.Atoms[i]), r.Posteriors[i], q.scale))
		}
		blocks = append(blocks, plot)
	}
	return blocks
}

func (st study) spreadPlot(q sensed) report.Plot {
	plot := report.Plot{
		Title: "Spread against atom number", X: report.Axis{Label: "atoms", Log: true},
		Y: logarithmic(q.axis("standard deviation of " + q.Symbol)),
		Caption: fmt.Sprintf("Lines: the posterior's width. Points: the root-mean-square error of its mean, over %d "+
			"simulated experiments. With few atoms, the prior bounds both.", analysis.Experiments),
	}
	for i, s := range st.Subjects {
		r, color := s.Reconstruction, i+1
		plot.Series = append(plot.Series,
			report.Series{Name: s.Name + ": width", X: r.Atoms, Y: q.of(r.Width), Color: color},
			report.Series{Name: s.Name + ": error", X: r.Atoms, Y: q.of(r.Error), Style: report.Points, Color: color},
			report.Series{
				Name: s.Name + ": Cramér-Rao", X: r.Atoms, Y: q.of(r.CramerRao), Style: report.Dashed, Color: color,
			})
	}
	return plot
}

var posteriorAxis = report.Axis{Label: "posterior density, over its peak"}

func posteriorSeries(name string, p *metrology.Posterior, unit scale) report.Series {
	return series(name, analysis.Curve{X: p.At, Y: p.Density}, unit, scale{factor: 1 / slices.Max(p.Density)})
}
