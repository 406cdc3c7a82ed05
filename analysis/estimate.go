package analysis

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
)

// CredibleLevel is the probability within an estimate's interval.
const CredibleLevel = 0.95

// An Estimate is what counts say of Ω, in ω_r.
type Estimate struct {
	Omega     float64            `json:"omega"` // the posterior's mean, or its most probable peak if it has several
	Deviation float64            `json:"standard_deviation"`
	Interval  metrology.Interval `json:"credible_interval"`
	Peaks     []metrology.Peak   `json:"peaks"` // that hold at least 1% of the probability, the most probable first
	Prior     metrology.Interval `json:"prior"`
	Atoms     float64            `json:"atoms"`
	Fisher    float64            `json:"fisher"`     // of one atom in these bins at Omega, in I_Sagnac
	FitChance float64            `json:"fit_chance"` // that the model's own counts would fit it this badly
	Warnings  []string           `json:"warnings"`

	Posterior *metrology.Posterior `json:"-"`

	counts   *Counts
	expected []float64 // the model's count in each bin, at the most probable Ω
}

// EstimateOmega returns the posterior of Ω, from a flat prior. The zero prior stands for a fringe on either side of
// the working point. Bins of momentum are seen through the physics' camera, if it has one.
func EstimateOmega(ctx context.Context, p lattice.Protocol, ph lattice.Physics, counts *Counts, prior metrology.Interval) (*Estimate, error) {
	s, err := newSubject("", p, ph)
	if err != nil {
		return nil, err
	}
	if prior == (metrology.Interval{}) {
		prior = s.around(1)
	}
	r, err := s.response(ctx, counts, prior)
	if err != nil {
		return nil, err
	}
	if floats.Max(r.seen) < 1e-9 {
		return nil, input.Errorf("the protocol sends no atoms to the momenta of the counts, %g to %g ħk", counts.First, counts.centre(len(counts.Atoms)-1))
	}
	return r.estimate(counts, prior)
}

// around is the range of that many fringes on either side of the working point.
func (s subject) around(fringes float64) metrology.Interval {
	return metrology.Interval{Low: max(s.Physics.Omega-fringes*s.fringe(), -1), High: min(s.Physics.Omega+fringes*s.fringe(), 1)}
}

func (r *response) estimate(counts *Counts, prior metrology.Interval) (*Estimate, error) {
	atoms := counts.Atoms
	posterior, err := r.posterior(atoms, prior)
	if err != nil {
		return nil, err
	}
	e := &Estimate{
		Interval: posterior.Credible(CredibleLevel), Peaks: append([]metrology.Peak{}, posterior.Peaks(0.01)...),
		Prior: prior, Atoms: floats.Sum(atoms), Posterior: posterior, Warnings: []string{}, counts: counts,
	}
	e.Omega, e.Deviation = posterior.MeanStdDev()
	highest := floats.MaxIdx(posterior.Density)
	if len(e.Peaks) != 1 {
		if e.Omega = posterior.At[highest]; len(e.Peaks) > 0 {
			e.Omega = e.Peaks[0].At
		}
		e.Warnings = append(e.Warnings, "the posterior has several peaks, so these counts leave Ω ambiguous: narrow the range, or count more atoms")
	}
	if max(posterior.Density[0], posterior.Density[len(posterior.At)-1]) > posterior.Density[highest]/20 {
		e.Warnings = append(e.Warnings, "the posterior reaches an end of the range, so the estimate depends on that range")
	}

	e.Fisher, e.expected = inSagnac(r.fisher(e.Omega)), r.at(posterior.At[highest], nil)
	e.FitChance = metrology.FitChance(atoms, e.expected, 1)
	floats.Scale(e.Atoms, e.expected)
	if e.FitChance < 1e-3 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("the counts do not fit the model at any Ω in the range (a chance of %.2g), so do not trust the estimate: "+
			"check the range, the sign of the orders, env.depth, env.sigma_p and env.resolution", e.FitChance))
	}
	return e, nil
}

// SimulateCounts returns the counts of an experiment at the physics' Ω, under its read-out.
func SimulateCounts(p lattice.Protocol, ph lattice.Physics, atoms float64, rng *rand.Rand) (*Counts, error) {
	if !(atoms >= 1 && atoms <= MaxAtoms) {
		return nil, input.Errorf("the number of atoms must be from 1 to %g, not %g", float64(MaxAtoms), atoms)
	}
	s, err := newSubject("", p, ph)
	if err != nil {
		return nil, err
	}
	counts := s.bins()
	probabilities, _, err := s.binned(counts, 0)
	if err != nil {
		return nil, err
	}
	counts.Atoms = metrology.Multinomial(rng, int(atoms), probabilities)
	counts.Simulated = true
	return counts, nil
}
