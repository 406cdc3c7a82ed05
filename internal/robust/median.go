// Package robust has statistics that a few wild values leave alone.
package robust

import "slices"

// Median returns the middle value, or the higher of the middle two. That of no values is 0.
func Median[T float32 | float64](values []T) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return float64(sorted[len(sorted)/2])
}
