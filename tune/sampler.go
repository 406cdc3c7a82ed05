package tune

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/c-bata/goptuna/tpe"
)

const (
	startupTrials = 10 // drawn at random, also by TPE
	candidates    = 24
	draws         = 8 // that the sampler gets to find new settings
)

// propose returns the next trial's settings, which are new, and their point in the unit cube. They are nil if all
// have been tried. Its random stream is that of its number, so that a resumed study goes on as an unbroken one.
func propose(plan Plan, trials []*Trial, tried tried) (params map[string]string, point []float64) {
	if start := plan.start(); !tried.has(start) {
		return start, plan.Space.point(start)
	}
	rng := rand.New(rand.NewPCG(uint64(plan.Seed), uint64(len(trials))))
	rng = rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64()))
	history := inSpace(ranked(trials))
	for range draws {
		point = draw(plan, history, rng)
		params = plan.Space.at(point)
		if !tried.has(params) {
			return params, point
		}
	}
	params = plan.Space.untried(tried, rng)
	return params, plan.Space.point(params)
}

// draw asks the sampler for a point, given the trials from best to worst.
func draw(plan Plan, history []*Trial, rng *rand.Rand) []float64 {
	point := make([]float64, len(plan.Space))
	for i := range point {
		if plan.Sampler == SamplerRandom || len(history) < startupTrials {
			point[i] = rng.Float64()
			continue
		}
		positions := make([]float64, len(history))
		for j, trial := range history {
			positions[j] = trial.point[i]
		}
		split := tpe.DefaultGamma(len(history))
		point[i] = mostPromising(parzen(positions[:split]), parzen(positions[split:]), rng)
	}
	return point
}

func parzen(positions []float64) *tpe.ParzenEstimator {
	slices.Sort(positions) // the estimator's widths are right only for sorted positions
	return tpe.NewParzenEstimator(positions, 0, 1, tpe.ParzenEstimatorParams{
		ConsiderPrior: true, PriorWeight: 1, ConsiderMagicClip: true,
		Weights: func(n int) []float64 { return slices.Repeat([]float64{1}, n) },
	})
}

// mostPromising draws candidates from the density of the good trials, and keeps the one that is least likely among
// the rest. goptuna's own tpe.Sampler gets the log-densities wrong, and does no better than its first candidate.
func mostPromising(good, rest *tpe.ParzenEstimator, rng *rand.Rand) (best float64) {
	bestRatio := 0.0
	for drawn := 0; drawn < candidates; {
		k := rng.IntN(len(good.Mus))
		x := good.Mus[k] + good.Sigmas[k]*rng.NormFloat64()
		if x < 0 || x >= 1 {
			continue
		}
		drawn++
		if ratio := density(good, x) / density(rest, x); ratio > bestRatio {
			best, bestRatio = x, ratio
		}
	}
	return best
}

// density is that of a mixture of equally weighted Gaussians, up to a constant.
func density(mixture *tpe.ParzenEstimator, x float64) (sum float64) {
	for k, mu := range mixture.Mus {
		if z := (x - mu) / mixture.Sigmas[k]; math.Abs(z) < 6 {
			sum += math.Exp(-z*z/2) / mixture.Sigmas[k]
		}
	}
	return sum
}
