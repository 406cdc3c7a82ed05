//go:build slow

package metrology

import (
	"maps"
	"slices"
	"testing"
)

func TestStratifiedIntervalsHoldTheirLevelInEveryScenario(t *testing.T) {
	checkCoverage(t, 1500, slices.Sorted(maps.Keys(scenarios)), []float64{0, 1, 2})
}
