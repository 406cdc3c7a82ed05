package metrology

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An Interval is the range [Low, High].
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Contains reports whether x lies in the interval.
func (i Interval) Contains(x float64) bool { return i.Low <= x && x <= i.High }

// InterquartileMean returns the mean of the middle half of the values. One that straddles a quartile counts
// in part. It is NaN if there are no values, or one is NaN.
func InterquartileMean(values []float64) float64 {
	if slices.ContainsFunc(values, math.IsNaN) {
		return math.NaN()
	}
	n, sum, sorted := float64(len(values)), 0.0, slices.Clone(values)
	slices.Sort(sorted)
	for i, x := range sorted {
		if weight := min(float64(i+1), 0.75*n) - max(float64(i), 0.25*n); weight > 0 {
			sum += weight * x
		}
	}
	return sum / (n / 2)
}

// InterquartileInterval returns a confidence interval, at a level such as 0.95, around the [InterquartileMean].
// It comes from the winsorised variance and Student's t, as for a trimmed mean: unlike a bootstrap, it holds its
// level on a few values. Both ends are NaN for fewer than three.
func InterquartileInterval(values []float64, level float64) Interval {
	n := len(values)
	if n < 3 {
		return Interval{math.NaN(), math.NaN()}
	}
	winsorized := slices.Sorted(slices.Values(values))
	tail := (n - 1) / 4 // which leaves at least three values
	for i := range tail {
		winsorized[i], winsorized[n-1-i] = winsorized[tail], winsorized[n-1-tail]
	}
	kept := float64(n - 2*tail)
	// The usual n − 1 in the place of n would cover only 93% on five normal values.
	standardError := math.Sqrt(stat.Variance(winsorized, nil) * float64(n) / (kept * (kept - 1)))
	half := standardError * distuv.StudentsT{Sigma: 1, Nu: kept - 1}.Quantile((1+level)/2)
	mean := InterquartileMean(values)
	return Interval{mean - half, mean + half}
}

const resamples = 2000

// Bootstrap returns the percentile interval, at a level such as 0.95, of a statistic of independent samples.
// Each sample is drawn again with replacement, 2,000 times; the statistic gets them in the same order, and
// may reorder their values. Both ends are NaN if a sample is empty or the statistic is ever NaN.
func Bootstrap(
	rng *rand.Rand, level float64, statistic func(samples [][]float64) float64, samples ...[]float64,
) Interval {
	undefined := Interval{math.NaN(), math.NaN()}
	drawn := make([][]float64, len(samples))
	for i, sample := range samples {
		if len(sample) == 0 {
			return undefined
		}
		drawn[i] = make([]float64, len(sample))
	}
	results := make([]float64, resamples)
	for r := range results {
		for i, sample := range samples {
			for j := range sample {
				drawn[i][j] = sample[rng.IntN(len(sample))]
			}
		}
		results[r] = statistic(drawn)
		if math.IsNaN(results[r]) {
			return undefined
		}
	}
	slices.Sort(results)
	tail := (1 - level) / 2
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, results, nil) }
	return Interval{quantile(tail), quantile(1 - tail)}
}
