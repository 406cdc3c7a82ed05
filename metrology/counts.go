package metrology

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// LogLikelihood returns Σ n·ln P for the counts n of outcomes with probabilities P, less the greatest value that
// any P could give. That constant keeps the sum small, and so precise, for any number of measurements.
func LogLikelihood(counts, p []float64) float64 {
	total, sum := floats.Sum(counts), 0.0
	for i, n := range counts {
		if n > 0 {
			sum += n * math.Log(max(p[i], 0)*total/n)
		}
	}
	return sum
}

// Multinomial returns the counts of each outcome in n measurements, in a time that does not grow with n.
func Multinomial(rng *rand.Rand, n int, p []float64) []float64 {
	counts := make([]float64, len(p))
	rest := make([]float64, len(p)+1)
	for i := len(p) - 1; i >= 0; i-- {
		rest[i] = rest[i+1] + max(p[i], 0)
	}
	left := float64(n)
	for i := 0; i < len(p) && left > 0; i++ {
		if share := p[i] / rest[i]; share >= 1 {
			counts[i] = left
		} else if share > 0 {
			counts[i] = distuv.Binomial{N: left, P: share, Src: rng}.Rand()
		}
		left -= counts[i]
	}
	return counts
}

// FitChance returns the chance that counts drawn from p would fit it this badly or worse, by Pearson's χ², after
// fitting the given number of parameters. Neighbouring outcomes are pooled until five counts are expected.
// Pooling would hide counts in outcomes that should all but never occur, so those are tested as well.
func FitChance(counts, p []float64, fitted int) float64 {
	const doubt = 100 // the tests of rare outcomes speak only when they are sure
	total := floats.Sum(counts)
	chance := pooledChance(counts, p, total, fitted)
	for _, rare := range []float64{1e-6, 1e-3, 1} {
		var seen, expected float64
		for i, n := range counts {
			if total*p[i] < rare {
				seen, expected = seen+n, expected+total*max(p[i], 0)
			}
		}
		if seen > expected {
			chance = min(chance, doubt*mathext.GammaIncReg(seen, expected)) // Poisson's tail, from seen up
		}
	}
	return chance
}

// pooledChance is 1 if too few pools are left to tell.
func pooledChance(counts, p []float64, total float64, fitted int) float64 {
	const enough = 5
	var chiSquare, pools, seen, expected float64
	left := total * floats.Sum(p)
	for i, n := range counts {
		seen, expected, left = seen+n, expected+total*p[i], left-total*p[i]
		if expected >= enough && left >= enough || i == len(counts)-1 {
			chiSquare += (seen - expected) * (seen - expected) / expected
			pools, seen, expected = pools+1, 0, 0
		}
	}
	freedom := pools - 1 - float64(fitted)
	if freedom < 1 {
		return 1
	}
	return distuv.ChiSquared{K: freedom}.Survival(chiSquare)
}
