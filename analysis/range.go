package analysis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
)

// A scan follows a subject through a range of Ω.
type scan struct {
	omegas, fisher []float64
	populations    [][]float64 // for each Ω, of the orders from −reach
	reach          int
	// For a packet, the momenta within its strongest order, and for each Ω the density there.
	momenta []float64
	speckle [][]float64
}

func (s subject) scan(ctx context.Context, over metrology.Interval) (*scan, error) {
	// Where few outcomes hold the information, it has sharp dips.
	points := 161
	if ph := s.Physics; ph.SigmaP == 0 {
		points = 301
	} else if ph.Readout == lattice.Momentum && ph.Resolution == 0 {
		points = 49
	}
	centre := s.Final()
	strongest, perOrder := floats.MaxIdx(centre.Populations()), len(centre.Q)
	// The outer half of the grid is nearly empty.
	first, end := perOrder/4, perOrder*3/4
	result := &scan{omegas: evenly(points, over.Low, over.High), reach: centre.Reach}
	for i := first; i < end; i++ {
		result.momenta = append(result.momenta, centre.Momentum(strongest*perOrder+i))
	}
	type slice struct {
		fisher               float64
		populations, speckle []float64
	}
	cuts, err := mapOver(ctx, result.omegas, func(omega float64) (cut slice, err error) {
		w, err := s.at(omega).final()
		if err != nil {
			return cut, err
		}
		for _, c := range w.C[strongest*perOrder:][first:end] {
			cut.speckle = append(cut.speckle, (real(c)*real(c)+imag(c)*imag(c))/(w.Q[1]-w.Q[0]))
		}
		cut.fisher, cut.populations = outcomes(w, s.Physics).Fisher(), w.Populations()
		return cut, nil
	})
	for _, cut := range cuts {
		result.fisher, result.populations = append(result.fisher, cut.fisher), append(result.populations, cut.populations)
		result.speckle = append(result.speckle, cut.speckle)
	}
	return result, err
}

// halving returns the nearest Ω in a direction from the working point where the Fisher information has fallen to
// half of its value there. Beyond the scan it looks in growing strides. It is NaN if it finds none.
func (s subject) halving(sweep *scan, direction int) float64 {
	fisher := func(omega float64) float64 {
		value, err := s.at(omega).fisher()
		if err != nil {
			return math.NaN() // which counts as not halved
		}
		return value
	}
	centre := s.Physics.Omega
	half, inside, outside := fisher(centre)/2, centre, math.NaN()
	start, _ := slices.BinarySearch(sweep.omegas, centre)
	for i := start + min(direction, 0); i >= 0 && i < len(sweep.omegas) && math.IsNaN(outside); i += direction {
		if sweep.fisher[i] <= half {
			outside = sweep.omegas[i]
		} else {
			inside = sweep.omegas[i]
		}
	}
	for fringes := 2.0; math.IsNaN(outside); fringes *= 2 {
		switch omega := centre + float64(direction)*fringes*s.fringe(); {
		case fringes > 64:
			return math.NaN()
		case fisher(omega) <= half:
			outside = omega
		default:
			inside = omega
		}
	}
	for math.Abs(outside-inside) > 0.004*max(math.Abs(outside-centre), s.fringe()/100) {
		if middle := (inside + outside) / 2; fisher(middle) <= half {
			outside = middle
		} else {
			inside = middle
		}
	}
	return outside
}

// An alias is a false peak of the likelihood of counts that were taken at the working point.
type alias struct {
	omega float64 // NaN if there is none in the range
	atoms float64 // that it takes to make the truth a hundred times as likely
}

// divergences returns, for each Ω, the Kullback-Leibler divergence from the distribution at the truth: what one atom
// adds to the logarithm of the odds against that Ω.
func (r *response) divergences(truth float64, omegas []float64) []float64 {
	p, divergences := r.at(truth, nil), make([]float64, len(omegas))
	var (
		bins   []int
		likely []float64
	)
	for bin, probability := range p {
		if probability > 1e-6/float64(len(p)) {
			bins, likely = append(bins, bin), append(likely, probability)
		}
	}
	for i, omega := range omegas {
		divergences[i] = max(-metrology.LogLikelihood(likely, r.at(omega, bins)), 0)
	}
	return divergences
}

// nearestAlias finds the local minimum of the divergence that lies nearest to the truth, other than the truth's own.
func (r *response) nearestAlias(truth float64, omegas, divergences []float64) alias {
	found, step := alias{math.NaN(), math.NaN()}, omegas[1]-omegas[0]
	for i := 1; i < len(omegas)-1; i++ {
		distance := math.Abs(omegas[i] - truth)
		if divergences[i] < divergences[i-1] && divergences[i] <= divergences[i+1] && distance > step && !(distance >= math.Abs(found.omega-truth)) {
			found.omega = omegas[i]
		}
	}
	if !math.IsNaN(found.omega) {
		closer := evenly(41, found.omega-step, found.omega+step)
		divergences = r.divergences(truth, closer)
		found = alias{closer[floats.MinIdx(divergences)], math.Ceil(math.Log(100) / floats.Min(divergences))}
	}
	return found
}

// inSagnac converts Fisher information from 1/ω_r².
func inSagnac(fisher float64) float64 { return fisher / (lattice.Sagnac * lattice.Sagnac) }
