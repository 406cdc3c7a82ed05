package metrology

import "math"

// Fisher returns the classical Fisher information Σ (∂P)²/P of one measurement,
// in the inverse square of the parameter's unit. An outcome with P ≤ 0 adds nothing.
func Fisher(p, dp []float64) float64 {
	sum := 0.0
	for i, probability := range p {
		if probability > 0 {
			sum += dp[i] * dp[i] / probability
		}
	}
	return sum
}

// CramerRao returns 1/√(N·I), the least standard deviation of an unbiased estimate from N independent measurements.
func CramerRao(fisher, measurements float64) float64 { return 1 / math.Sqrt(measurements*fisher) }
