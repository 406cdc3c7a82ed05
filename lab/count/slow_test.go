//go:build slow

package count

import "testing"

func TestCountsAreWithinTheirErrorsUnderEveryCondition(t *testing.T) {
	const shots = 150
	for name := range cameras {
		t.Run(name, func(t *testing.T) { checkCamera(t, name, shots) })
	}
	for name := range scenes {
		t.Run(name, func(t *testing.T) { checkScene(t, name, shots) })
	}
}

// Its frames take 3 GB of temporary space.
func BenchmarkCountAThousandShots(b *testing.B) { benchmarkCount(b, 1000) }
