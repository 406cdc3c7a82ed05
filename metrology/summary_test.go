package metrology

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheInterquartileIntervalHoldsItsLevelFromThreeValuesOn(t *testing.T) {
	const trials = 5000
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 20, 50} {
		values, held := make([]float64, n), 0.0
		for range trials {
			for i := range values {
				values[i] = 7 + 2*rng.NormFloat64()
			}
			if InterquartileInterval(values, 0.95).Contains(7) {
				held++
			}
		}
		t.Logf("%d values: %.1f%%", n, 100*held/trials)
		if held < 0.93*trials || held > 0.99*trials {
			t.Errorf("%d values miss 93 to 99%%", n)
		}
	}
	if two := InterquartileInterval([]float64{1, 2}, 0.95); !math.IsNaN(two.Low) || !math.IsNaN(two.High) {
		t.Errorf("two values gave %v", two)
	}
}
