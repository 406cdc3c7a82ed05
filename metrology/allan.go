package metrology

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Allan returns the Allan deviation √(½·⟨(ȳₖ₊₁ − ȳₖ)²⟩) of evenly spaced readings (not their running sum),
// where ȳ are the means of adjoining groups of m. It is NaN with fewer than 2m readings.
func Allan(readings []float64, m int) float64 { return allan(readings, m, m) }

// OverlappingAllan is Allan with a pair of groups starting at every reading, which is less noisy.
func OverlappingAllan(readings []float64, m int) float64 { return allan(readings, m, 1) }

func allan(readings []float64, m, stride int) float64 {
	if m < 1 || len(readings)/2 < m {
		return math.NaN()
	}
	mean := stat.Mean(readings, nil) // removed, so that the running sum loses no digits
	sums := make([]float64, len(readings)+1)
	for i, y := range readings {
		sums[i+1] = sums[i] + (y - mean)
	}
	total, pairs := 0.0, 0.0
	for i := 0; i+2*m < len(sums); i += stride {
		change := (sums[i+2*m] - 2*sums[i+m] + sums[i]) / float64(m)
		total, pairs = total+change*change, pairs+1
	}
	return math.Sqrt(total / (2 * pairs))
}
