package metrology

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Strata are an agent's scores on a fixed list of tasks: for each task, those of its independent runs. Every task
// has the same number of runs. The statistics are those that the library rliable recommends, with intervals that
// hold their level on three runs a task.
type Strata [][]float64

// InterquartileMean returns that of all the runs together.
func (s Strata) InterquartileMean() float64 { return InterquartileMean(slices.Concat(s...)) }

// InterquartileInterval returns a confidence interval, at a level such as 0.95, around [Strata.InterquartileMean]:
// the standard error of a stratified bootstrap, times Student's t. Both ends are NaN for fewer than two runs a task.
func (s Strata) InterquartileInterval(rng *rand.Rand, level float64) Interval {
	standardError := math.Sqrt(s.variance(rng, Strata.InterquartileMean))
	if math.IsNaN(standardError) {
		return Interval{math.NaN(), math.NaN()}
	}
	half := standardError * distuv.StudentsT{Sigma: 1, Nu: s.degreesOfFreedom()}.Quantile((1+level)/2)
	mean := s.InterquartileMean()
	return Interval{mean - half, mean + half}
}

// variance is that of a statistic, when each task's runs are drawn again with replacement. Drawing n − 1 of n
// undoes the factor (n − 1)/n by which a bootstrap shrinks a variance.
func (s Strata) variance(rng *rand.Rand, statistic func(Strata) float64) float64 {
	const resamples = 1000
	if len(s) == 0 || slices.ContainsFunc(s, func(runs []float64) bool { return len(runs) < 2 }) {
		return math.NaN()
	}
	drawn := make(Strata, len(s))
	for i, runs := range s {
		drawn[i] = make([]float64, len(runs)-1)
	}
	results := make([]float64, resamples)
	for r := range results {
		for i, runs := range s {
			for j := range drawn[i] {
				drawn[i][j] = runs[rng.IntN(len(runs))]
			}
		}
		results[r] = statistic(drawn)
	}
	return stat.Variance(results, nil)
}

// degreesOfFreedom is the geometric mean of one task's and of Welch and Satterthwaite's, which is too high when a
// noisy task happens to look quiet. A run moves the interquartile mean only between the quartiles, so a task counts
// by the variance of its winsorised runs.
func (s Strata) degreesOfFreedom() float64 {
	all := slices.Sorted(slices.Values(slices.Concat(s...)))
	low, high := all[len(all)/4], all[len(all)-1-len(all)/4]
	var sum, squares float64
	for _, runs := range s {
		winsorized := make([]float64, len(runs))
		for i, x := range runs {
			winsorized[i] = max(low, min(x, high))
		}
		variance := stat.Variance(winsorized, nil)
		sum += variance
		squares += variance * variance
	}
	each := float64(len(s[0]) - 1)
	if squares == 0 {
		return each
	}
	return each * sum / math.Sqrt(squares)
}

// ShareAbove returns the share of the runs that score more than x: a point of the performance profile.
func (s Strata) ShareAbove(x float64) float64 {
	all, above := slices.Concat(s...), 0.0
	for _, score := range all {
		if score > x {
			above++
		}
	}
	return above / float64(len(all))
}

// Improvement returns the probability that a run of s scores more than one of other on the same task, as the mean
// over the tasks. A tie counts half.
func (s Strata) Improvement(other Strata) float64 {
	total := 0.0
	for i, runs := range s {
		wins := 0.0
		for _, x := range runs {
			for _, y := range other[i] {
				if x > y {
					wins++
				} else if x == y {
					wins += 0.5
				}
			}
		}
		total += wins / float64(len(runs)*len(other[i]))
	}
	return total / float64(len(s))
}

// ImprovementInterval returns a confidence interval for [Strata.Improvement]. It is Wilson's, for as many trials as
// would give the variance of a stratified bootstrap, and no more than there are runs: so it has a width even if s has
// won every time.
func (s Strata) ImprovementInterval(other Strata, rng *rand.Rand, level float64) Interval {
	variance := slices.Concat(s, other).variance(rng, func(both Strata) float64 {
		return both[:len(s)].Improvement(both[len(s):])
	})
	if math.IsNaN(variance) {
		return Interval{math.NaN(), math.NaN()}
	}
	p, trials := s.Improvement(other), float64(len(s)*(len(s[0])+len(other[0])))
	if variance > 0 {
		trials = min(trials, p*(1-p)/variance)
	}
	z := distuv.UnitNormal.Quantile((1 + level) / 2)
	k := z * z / trials
	centre, half := (p+k/2)/(1+k), math.Sqrt(k*p*(1-p)+k*k/4)/(1+k)
	return Interval{max(0, centre-half), min(1, centre+half)}
}
