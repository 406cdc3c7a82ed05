package analysis

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/report"
)

// rotation shows the fingerprints of Ω, and the range over which they tell it.
func (st *study) rotation(ctx context.Context) ([]report.Section, error) {
	over, axis := st.subjects[0].around(1), st.omega.axis("rotation rate Ω")
	fisher := report.Plot{Title: fisherTitle, X: axis, Y: fisherAxis, Caption: "Read-out: " + st.Physics.ReadoutName() + "."}
	fisher.Rules = []report.Rule{{Name: "working point", At: st.omega.factor * st.Physics.Omega, Vertical: true}}
	var (
		fingerprints []report.Block
		halves       []metrology.Interval
	)
	for _, s := range st.subjects {
		sweep, err := s.scan(ctx, over)
		if err != nil {
			return nil, err
		}
		halves = append(halves, metrology.Interval{Low: s.halving(sweep, -1), High: s.halving(sweep, 1)})
		fisher.Series = append(fisher.Series, report.Series{Name: s.name, X: st.omega.of(sweep.omegas), Y: sweep.fisher})
		fingerprints = append(fingerprints, st.fingerprints(s, sweep)...)
	}
	fisher.Y.Max = 1.05 * highest(fisher.Series)
	if len(fingerprints) == 4 {
		fingerprints[1], fingerprints[2] = fingerprints[2], fingerprints[1] // like beside like
	}
	aliases, estimation, err := st.estimation(ctx, halves)
	return []report.Section{{Title: "Rotation", Blocks: slices.Concat(fingerprints, []report.Block{fisher}, aliases)}, {Title: "Estimation", Blocks: estimation}}, err
}

func (st *study) fingerprints(s subject, sweep *scan) []report.Block {
	omegas, axis := st.omega.of(sweep.omegas), st.omega.axis("rotation rate Ω")
	first, end := occupied(sweep.populations[len(omegas)/2])
	orders := orderMomenta(sweep.reach)
	plots := []report.Block{report.Plot{
		Title: "Populations against rotation: " + s.name, X: axis, Y: report.Axis{Label: "momentum p (ħk)", Min: orders[first] - 1, Max: orders[end-1] + 1},
		Heat: heat("population", omegas, orders, sweep.populations),
	}}
	if len(sweep.momenta) > 0 && (st.Physics.Readout == lattice.Momentum || st.Physics.Resolution > 0) {
		plots = append(plots, report.Plot{
			Title: "Fine structure against rotation: " + s.name, X: axis, Y: report.Axis{Label: "momentum p (ħk)"},
			Heat: heat("probability density (1/ħk)", omegas, sweep.momenta, sweep.speckle), Caption: "The strongest order, ideally resolved.",
		})
	}
	return plots
}

// estimation shows how far estimates can be trusted: their range and aliases, and their spread.
func (st *study) estimation(ctx context.Context, halves []metrology.Interval) (dynamicRange, reconstruction []report.Block, err error) {
	unit := " (" + st.omega.unit + ")"
	ranges := report.Table{
		Header: []string{"", "working point" + unit, "figure halves below" + unit, "figure halves above" + unit, "first alias" + unit, "atoms to rule it out"},
		Caption: "The first alias is the nearest false peak in the likelihood of counts that were taken at the working point. " +
			"It is ruled out when the truth is expected to be a hundred times as likely. Aliases are sought within a two-path fringe on either side, and the halving within 64; a dip narrower than the steps of the plot can be missed.",
	}
	aliases := report.Plot{
		Title: "Aliases", X: st.omega.axis("Ω less the working point"), Y: report.Axis{Label: "log odds against Ω, per atom"},
		Caption: "The Kullback-Leibler divergence from the distribution at the working point. A dip away from 0 is an alias.",
	}
	spread := report.Plot{
		Title: spreadTitle, X: report.Axis{Label: "atoms", Log: true}, Y: logarithmic(st.omega.axis("standard deviation of Ω")),
		Caption: fmt.Sprintf("Lines: the posterior's width. Points: the root-mean-square error of its mean, over %d simulated experiments. "+
			"With few atoms, the prior bounds both.", experiments),
	}
	var posteriors []report.Block
	for i, s := range st.subjects {
		truth, over := s.Physics.Omega, s.around(1)
		r, err := s.response(ctx, s.bins(), over)
		if err != nil {
			return nil, nil, err
		}
		omegas := evenly(241, over.Low, over.High)
		divergences := r.divergences(truth, omegas)
		first := r.nearestAlias(truth, omegas, divergences)
		ranges.Rows = append(ranges.Rows, []string{
			s.name, st.omega.text(truth), st.orBeyond(halves[i].Low), st.orBeyond(halves[i].High), st.orBeyond(first.omega), report.Number(first.atoms),
		})
		aliases.Series = append(aliases.Series, report.Series{Name: s.name, X: st.omega.of(evenly(len(omegas), over.Low-truth, over.High-truth)), Y: divergences})

		posterior, series, err := st.reconstruct(ctx, s, r, i+1)
		if err != nil {
			return nil, nil, err
		}
		posteriors, spread.Series = append(posteriors, posterior), append(spread.Series, series...)
	}
	return []report.Block{aliases, ranges}, append(posteriors, spread), nil
}

const experiments = 32

// reconstruct simulates experiments at the working point, with a prior of half a fringe. It returns the posteriors
// of one, and the series of their spread against the number of atoms.
func (st *study) reconstruct(ctx context.Context, s subject, r *response, color int) (report.Plot, []report.Series, error) {
	truth, prior := s.Physics.Omega, s.around(0.25)
	p, fisher := r.at(truth, nil), r.fisher(truth)
	// The posterior starts to narrow at about this many atoms.
	few := math.Pow(10, math.Floor(math.Log10(min(max(16/(fisher*s.fringe()*s.fringe()), 1), 1e6))))
	atoms := geometrically(7, few, 1000*few)
	for i := range atoms {
		atoms[i] = math.Round(atoms[i])
	}
	runs, err := mapOver(ctx, evenly(experiments, 1, experiments), func(seed float64) (posteriors []*metrology.Posterior, err error) {
		rng := rand.New(rand.NewPCG(uint64(seed), 2))
		counts, before := make([]float64, len(p)), 0.0
		for _, n := range atoms {
			for bin, more := range metrology.Multinomial(rng, int(n-before), p) {
				counts[bin] += more
			}
			posterior, err := r.posterior(counts, prior)
			if err != nil {
				return nil, err
			}
			posteriors, before = append(posteriors, posterior), n
		}
		return posteriors, nil
	})
	if err != nil {
		return report.Plot{}, nil, err
	}

	plot := report.Plot{
		Title: "Bayesian reconstruction: " + s.name, X: st.omega.axis("rotation rate Ω"), Y: posteriorAxis,
		Rules:   []report.Rule{{Name: "truth", At: st.omega.factor * truth, Vertical: true}},
		Caption: "One simulated experiment, as its atoms add up. Read-out: " + st.Physics.ReadoutName() + ".",
	}
	if width := s.bins().Width; width != 2 {
		plot.Caption += fmt.Sprintf(" Its pixels of %.3g ħk keep %s I_Sagnac.", width, report.Number(inSagnac(fisher)))
	}
	width := report.Series{Name: s.name + ": width", X: atoms, Color: color}
	misses := report.Series{Name: s.name + ": error", X: atoms, Style: report.Points, Color: color}
	bound := report.Series{Name: s.name + ": Cramér-Rao", X: atoms, Style: report.Dashed, Color: color}
	for i, n := range atoms {
		var variances, squaredErrors []float64
		for _, run := range runs {
			mean, deviation := run[i].MeanStdDev()
			variances, squaredErrors = append(variances, deviation*deviation), append(squaredErrors, (mean-truth)*(mean-truth))
		}
		width.Y = append(width.Y, st.omega.factor*math.Sqrt(stat.Mean(variances, nil)))
		misses.Y = append(misses.Y, st.omega.factor*math.Sqrt(stat.Mean(squaredErrors, nil)))
		bound.Y = append(bound.Y, st.omega.factor*metrology.CramerRao(fisher, n))
		if i%2 == 0 {
			plot.Series = append(plot.Series, posteriorSeries("N = "+report.Number(n), runs[0][i], st.omega))
		}
	}
	return plot, []report.Series{width, misses, bound}, nil
}

var posteriorAxis = report.Axis{Label: "posterior density, over its peak"}

func posteriorSeries(name string, p *metrology.Posterior, omega scale) report.Series {
	return report.Series{Name: name, X: omega.of(p.At), Y: scale{factor: 1 / slices.Max(p.Density)}.of(p.Density)}
}
