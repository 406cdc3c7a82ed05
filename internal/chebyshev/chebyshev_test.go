package chebyshev

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestTheTailBoundsTheError(t *testing.T) {
	for intervals, most := range map[int]float64{8: 0.2, 16: 1e-6, 32: 1e-13} {
		nodes := New(intervals, 1, 8)
		values := make([]float64, len(nodes))
		for j, x := range nodes {
			values[j] = math.Sin(x)
		}
		tail := nodes.Tail()
		bound := math.Abs(floats.Dot(tail[0], values)) + math.Abs(floats.Dot(tail[1], values)) + 1e-14
		for x := 1.0; x <= 8; x += 0.125 {
			if miss := math.Abs(floats.Dot(nodes.Weights(x), values) - math.Sin(x)); !(miss <= bound && bound < most) {
				t.Fatalf("%d intervals miss by %g at %g, and the tail is %g", intervals, miss, x, bound)
			}
		}
	}
}
