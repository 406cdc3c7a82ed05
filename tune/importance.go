package tune

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// importance returns, for each dimension, the share of the variance of the trials' ranks that it explains alone,
// less what chance would explain (ε² of a one-way analysis of variance). Ranks let pruned and failed trials count.
func importance(space Space, trials []*Trial) []float64 {
	history := inSpace(ranked(trials))
	n := len(history)
	ranks := make([]float64, n)
	for first := 0; first < n; { // equal trials share their mean rank
		end := first + 1
		for end < n && compareStanding(history[first], history[end]) == 0 {
			end++
		}
		for i := first; i < end; i++ {
			ranks[i] = float64(first+end) / 2
		}
		first = end
	}
	variance := stat.Variance(ranks, nil)
	shares := make([]float64, len(space))
	for i, d := range space {
		bins := len(d.Choices)
		if bins == 0 {
			bins = 1 + int(math.Cbrt(float64(n)))
		}
		groups := map[int][]float64{}
		for j, t := range history {
			bin := int(t.point[i] * float64(bins))
			groups[bin] = append(groups[bin], ranks[j])
		}
		within := 0.0
		for _, group := range groups {
			within += stat.PopVariance(group, nil) * float64(len(group))
		}
		if n > len(groups) && variance > 0 {
			shares[i] = max(0, 1-within/float64(n-len(groups))/variance)
		}
	}
	return shares
}
