package kernel

import (
	"math"
	"slices"
)

// Pad is the multiple that the network kernels round lengths up to: the lanes of the widest vector.
const Pad = 16

// floor is added to and taken from every running average. That rounds a dying one to a multiple of 1e-31
// or to zero: left alone, it would become denormal and slow every later step.
const floor = 1e-24

// whole is how many of n numbers fill whole vectors. The portable twin does the rest.
func whole(n int) int { return n &^ (Pad - 1) }

// SGD does m ← momentum·m + scale·g and w ← w − rate·m, and clears g.
func SGD(w, g, m []float32, scale, rate, momentum float32) {
	n := whole(len(w))
	sgd(w[:n], g[:n], m[:n], scale, rate, momentum, floor)
	sgdPortable(w[n:], g[n:], m[n:], scale, rate, momentum, floor)
}

func sgdPortable(w, g, m []float32, scale, rate, momentum, floor float32) {
	g, m = g[:len(w)], m[:len(w)]
	for i := range w {
		m[i] = scale*g[i] + momentum*m[i] + floor - floor
		w[i] -= rate * m[i]
		g[i] = 0
	}
}

// Adam moves m by the share take1 toward scale·g, and s by take2 toward its square. It then does
// w ← w − rate·m/(√s + epsilon), and clears g.
func Adam(w, g, m, s []float32, scale, rate, take1, take2, epsilon float32) {
	n := whole(len(w))
	adam(w[:n], g[:n], m[:n], s[:n], scale, rate, take1, take2, epsilon, floor)
	adamPortable(w[n:], g[n:], m[n:], s[n:], scale, rate, take1, take2, epsilon, floor)
}

func adamPortable(w, g, m, s []float32, scale, rate, take1, take2, epsilon, floor float32) {
	g, m, s = g[:len(w)], m[:len(w)], s[:len(w)]
	for i := range w {
		x := scale * g[i]
		mean, square := m[i]+take1*(x-m[i])+floor-floor, s[i]+take2*(x*x-s[i])+floor-floor
		w[i] -= rate * (mean / (float32(math.Sqrt(float64(square))) + epsilon))
		g[i], m[i], s[i] = 0, mean, square
	}
}

// Lerp does x ← x + share·(to − x).
func Lerp(x, to []float32, share float32) {
	n := whole(len(x))
	lerp(x[:n], to[:n], share)
	lerpPortable(x[n:], to[n:], share)
}

func lerpPortable(x, to []float32, share float32) {
	to = to[:len(x)]
	for i := range x {
		x[i] += share * (to[i] - x[i])
	}
}

// SumSquares returns Σ x².
func SumSquares(x []float32) (total float64) {
	const run = 4096 // short enough for float32 sums
	n := whole(len(x))
	for part := range slices.Chunk(x[:n], run) {
		var sums [Pad]float32
		squares(part, &sums)
		for i := 0; i < Pad; i += 4 {
			total += float64(sums[i] + sums[i+1] + (sums[i+2] + sums[i+3]))
		}
	}
	for _, v := range x[n:] {
		total += float64(v * v)
	}
	return total
}

// squaresPortable takes sums as zeros, and shares Σ x² among them.
func squaresPortable(x []float32, sums *[Pad]float32) {
	for i, v := range x {
		sums[i%Pad] += v * v
	}
}
