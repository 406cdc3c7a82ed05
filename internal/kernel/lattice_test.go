package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// agreeAcrossLevels runs a kernel on the same random numbers at each level, and compares with the portable twin.
func agreeAcrossLevels[T Float](t *testing.T, tolerance float64, run func(orders int, random func(n int) []T) []T) {
	t.Helper()
	want := map[int][]T{}
	ForEachLevel(t, func(t *testing.T) {
		for _, orders := range []int{1, 3, 17} {
			rng := rand.New(rand.NewPCG(1, 0))
			got := run(orders, func(n int) []T {
				x := make([]T, n)
				for i := range x {
					x[i] = T(rng.Float64() + 0.25 - 1.5*float64(rng.IntN(2)))
				}
				return x
			})
			if Current() == Portable {
				want[orders] = got
			}
			for i, x := range want[orders] {
				if !(math.Abs(float64(got[i]-x)) <= tolerance*(float64(orders)+math.Abs(float64(x)))) {
					t.Fatalf("%d orders: number %d is %v, not %v", orders, i, got[i], x)
				}
			}
		}
	})
}

func kickThenDrift[T Float](orders int, random func(int) []T) []T {
	n := orders * Row[T]()
	kicked, drifted := random(n), random(n)
	padded := random(n + 2*KickBand[T]()*Row[T]())
	Couple(padded, 0.3, -0.2)
	Kick(kicked, padded, random(10))
	Drift(drifted, kicked, random(n/2), random(2*orders), random(Lanes[T]()), 0.1)
	return append(kicked, drifted...)
}

func TestCoupleKickAndDrift(t *testing.T) {
	agreeAcrossLevels(t, 1e-5, kickThenDrift[float32])
	agreeAcrossLevels(t, 1e-13, kickThenDrift[float64])
}

func TestTorque(t *testing.T) {
	agreeAcrossLevels(t, 1e-5, func(orders int, random func(int) []float32) []float32 {
		sum := random(lanes32)
		Torque(sum, random(orders*row32), random(orders*row32), 0.3)
		return sum
	})
}

func propagated[T Float](orders int, random func(int) []T) []T {
	index := make([][]int, orders)
	for i := range orders * orders {
		index[i/orders] = append(index[i/orders], (i+1)%5-1)
	}
	dst, sparsity := random(orders*Row[T]()), NewSparsity(index)
	Propagate(dst, random(orders*Row[T]()), random(4*Row[T]()), &sparsity, 0.7)
	return dst
}

func TestPropagate(t *testing.T) {
	agreeAcrossLevels(t, 1e-5, propagated[float32])
	agreeAcrossLevels(t, 1e-13, propagated[float64])
}

func TestMoments(t *testing.T) {
	agreeAcrossLevels(t, 1e-5, func(orders int, random func(int) []float32) []float32 {
		const blocks = 3
		sums := random((orders + 1) * row32)
		Moments(sums, random((blocks*orders+1)*row32), random(blocks*lanes32), 0.2)
		return sums[:len(sums)-lanes32]
	})
}
