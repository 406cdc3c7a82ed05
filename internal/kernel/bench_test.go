package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A job is one call of a kernel, and the units of work in it.
type job struct {
	name  string
	units int
	run   func()
}

// networkJobs count multiply-adds in the products, skipped or not, and otherwise numbers.
func networkJobs() []job {
	const rows, n = 48, Panel * Panel
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, m, s := rectified(rng, n), rectified(rng, n), rectified(rng, n), rectified(rng, n)
	dense := Product{
		Rows: rows, Cols: Panel, Depth: Panel, AStride: Panel, Start: make([]float32, Panel),
		A: Aligned[float32](n), B: rectified(rng, n), C: Aligned[float32](n),
	}
	sparse := dense
	sparse.A = rectified(rng, n)
	sparse.Nonzero = masksOf(sparse.A)
	copy(dense.A, normal(rng, n))
	return []job{
		{"dense", rows * n, dense.Run},
		{"sparse", rows * n, sparse.Run},
		{"dots", n, func() { Dots(dense.C[:Panel], dense.Start, dense.A, dense.B[:Panel], 1) }},
		{"transpose", n, func() { Transpose(dense.C, dense.A, Panel, Panel) }},
		{"rectify", n, func() { Rectify(x, 0.2) }},
		{"tanh", n, func() { Tanh(x) }},
		{"adam", n, func() { Adam(x, y, m, s, 1, 1e-3, 0.1, 1e-3, 1e-8) }},
		{"sgd", n, func() { SGD(x, y, m, 1, 1e-3, 0.9) }},
		{"lerp", n, func() { Lerp(m, s, 0.1) }},
	}
}

// latticeJobs count amplitudes, each with its derivative.
func latticeJobs() []job {
	const orders, n32, n64 = 32, 32 * lanes32, 32 * lanes64
	a, b, c := Aligned[float32](8*n32), Aligned[float32](8*n32), Aligned[float32](8*n32)
	x, y, z := Aligned[float64](8*n64), Aligned[float64](8*n64), Aligned[float64](8*n64)
	sparsity := NewSparsity(slices.Repeat([][]int{make([]int, orders)}, orders))
	return []job{
		{"kick32", n32, func() { Kick(a[:4*n32], b, c) }},
		{"kick64", n64, func() { Kick(x[:4*n64], y, z) }},
		{"drift32", n32, func() { Drift(a[:4*n32], b, c, c, c, 1) }},
		{"drift64", n64, func() { Drift(x[:4*n64], y, z, z, z, 1) }},
		{"couple32", n32, func() { Couple(a[:4*n32+2*KickBand[float32]()*row32], 1, 1) }},
		{"torque", n32, func() { Torque(a, b[:4*n32], c, 1) }},
		{"propagate32", n32 * orders, func() { Propagate(a, b, c, &sparsity, 1) }}, // for each entry of the matrix
		{"propagate64", n64 * orders, func() { Propagate(x, y, z, &sparsity, 1) }},
		{"moments", n32, func() { Moments(a[:(orders/8+1)*row32], b, c[:8*lanes32], 1) }},
		{"split", n64, func() { Split(x[:4*n64], y) }},
		{"mix", n64, func() { Mix(x[:4*n64], y) }},
		{"potential", n64, func() { Potential(x[:4*n64], y, 1) }},
	}
}

// BenchmarkKernel works within the cache. The script count-instructions reads its units.
func BenchmarkKernel(b *testing.B) {
	for _, j := range slices.Concat(networkJobs(), latticeJobs()) {
		b.Run(j.name, func(b *testing.B) {
			ForEachLevel(b, func(b *testing.B) {
				for b.Loop() {
					measured(j)
				}
				b.ReportMetric(float64(j.units), "units/op")
			})
		})
	}
}

// measured shows count-instructions where a job begins and ends.
//
//go:noinline
func measured(j job) { j.run() }
