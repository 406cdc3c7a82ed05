package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"pgregory.net/rapid"
)

// rectified is like the output of a ReLU: half zeros.
func rectified(rng *rand.Rand, n int) []float32 {
	x := Aligned[float32](n)
	for i := range x {
		x[i] = max(0, float32(rng.NormFloat64()))
	}
	return x
}

func masksOf(a []float32) []uint64 {
	masks := make([]uint64, len(a)/Panel)
	for i, x := range a {
		masks[i/Panel] |= bit(x != 0) << (i % Panel)
	}
	return masks
}

func TestProductMatchesItsDefinitionUnderEveryHint(t *testing.T) {
	size := rapid.OneOf(rapid.Just(Panel), rapid.IntRange(1, Panel))
	ForEachLevel(t, rapid.MakeCheck(func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		p := Product{
			Rows: size.Draw(t, "rows"), Depth: size.Draw(t, "depth"),
			Cols:    (size.Draw(t, "cols") + Pad - 1) &^ (Pad - 1),
			AStride: Panel, Transposed: rapid.Bool().Draw(t, "transposed"),
			Finish: Finish(rapid.IntRange(0, 2).Draw(t, "finish")), Marks: masksOf(rectified(rng, Panel*Panel)),
		}
		p.A, p.B = rectified(rng, Panel*Panel), normal(rng, p.Depth*p.Cols)
		if rapid.Bool().Draw(t, "bias") {
			p.Start = normal(rng, p.Cols)
		}
		before := normal(rng, p.Rows*p.Cols+Pad)
		run := func(p Product) []float32 {
			p.C = slices.Clone(before)
			p.Run()
			return p.C
		}
		got := run(p)
		for at, x := range before[:p.Rows*p.Cols] {
			i, j := at/p.Cols, at%p.Cols
			if p.Start != nil {
				x = p.Start[j]
			}
			want := float64(x)
			for k := range p.Depth {
				a := p.A[i*Panel+k]
				if p.Transposed {
					a = p.A[k*Panel+i]
				}
				want += float64(a) * float64(p.B[k*p.Cols+j])
			}
			marked := p.Marks[i]>>j&1 == 1
			if p.Finish == Rectified && want < 0 || p.Finish == Gated && !marked {
				want = 0
			}
			if p.Finish == Rectified && marked != (got[at] > 0) {
				t.Fatalf("the mark of %v is %v", got[at], marked)
			}
			near(t, "a product", got[at], want, 2e-5)
		}
		skipping, fetching := p, p
		skipping.Nonzero, fetching.Ahead[0] = masksOf(p.A), p.A
		both := skipping
		both.Ahead = [3][]float32{p.A, p.B}
		if !slices.Equal(run(skipping), got) || !slices.Equal(run(fetching), got) || !slices.Equal(run(both), got) {
			t.Fatal("a hint changed the result")
		}
		if !slices.Equal(got[p.Rows*p.Cols:], before[p.Rows*p.Cols:]) {
			t.Fatal("the product wrote past the end of C")
		}
	}))
}

func TestTransposeAndDots(t *testing.T) {
	ForEachLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for outputs := 1; outputs <= Narrow; outputs++ {
			rows, cols := Pad*(1+outputs%3), Pad*(1+outputs%4)
			a, w, transposed := normal(rng, rows*cols), normal(rng, outputs*cols), make([]float32, rows*cols)
			start, sums := normal(rng, outputs), normal(rng, rows*outputs)
			Transpose(transposed, a, rows, cols)
			Dots(sums, slices.Repeat(start, Pad), a, w, outputs)
			Dots(sums, nil, a, w, outputs)
			for at, sum := range sums {
				i, output := at/outputs, at%outputs
				want := float64(start[output])
				for j := range cols {
					near(t, "the transpose", transposed[j*rows+i], float64(a[i*cols+j]), 0)
					want += 2 * float64(a[i*cols+j]*w[output*cols+j])
				}
				near(t, "two dot products", sum, want, 1e-5)
			}
		}
	})
}

func TestColumnDotsAndCombine(t *testing.T) {
	ForEachLevel(t, func(t *testing.T) {
		const rows, cols = 5, 48
		rng := rand.New(rand.NewPCG(1, 2))
		x, y, combined := normal(rng, rows*cols), normal(rng, rows*cols), make([]float32, rows*cols)
		a, b, c := normal(rng, cols), normal(rng, cols), normal(rng, cols)
		sums := slices.Clone(c)
		ColumnDots(sums, x, y)
		Combine(combined, x, y, a, b, c)
		for j := range cols {
			want := float64(c[j])
			for at := j; at < len(x); at += cols {
				want += float64(x[at] * y[at])
				near(t, "a combination", combined[at], float64(a[j]*x[at]+b[j]*y[at]+c[j]), 1e-6)
			}
			near(t, "a column's dot product", sums[j], want, 1e-6)
		}
	})
}

func TestGatherCopiesEachRowAndKeepsWithinItsSpareRoom(t *testing.T) {
	ForEachLevel(t, rapid.MakeCheck(func(t *rapid.T) {
		width := rapid.IntRange(1, 40).Draw(t, "width")
		offsets := rapid.SliceOfN(rapid.Uint32Range(0, 100), 1, 5).Draw(t, "offsets")
		src := normal(rand.New(rand.NewPCG(1, 2)), 100+width+Pad)
		var want []float32
		for _, offset := range offsets {
			want = append(want, src[offset:][:width]...)
		}
		got := make([]float32, len(want)+2*Pad)
		Gather(got[:len(want)], src, offsets)
		if !slices.Equal(got[:len(want)], want) || !slices.Equal(got[len(want)+Pad:], make([]float32, Pad)) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}))
}

func TestActivations(t *testing.T) {
	ForEachLevel(t, func(t *testing.T) {
		x := make([]float32, 20_003)
		for i := range x {
			x[i] = float32(i-10_000) / 1000
		}
		leaky, squashed := slices.Clone(x), slices.Clone(x)
		dLeaky, dSquashed := slices.Repeat([]float32{2}, len(x)), slices.Repeat([]float32{2}, len(x))
		Rectify(leaky, 0.25)
		RectifyGradient(dLeaky, leaky, 0.25)
		Tanh(squashed)
		TanhGradient(dSquashed, squashed)
		for i, v := range x {
			slope, want := 0.25+0.75*float64(bit(v > 0)), math.Tanh(float64(v))
			near(t, "leaky ReLU", leaky[i], slope*float64(v), 0)
			near(t, "its gradient", dLeaky[i], 2*slope, 0)
			near(t, "tanh", squashed[i], want, 5e-7)
			near(t, "its gradient", dSquashed[i], 2*(1-want*want), 2e-6)
		}
	})
}

// A network that has diverged must show it.
func TestNaNSurvives(t *testing.T) {
	ForEachLevel(t, func(t *testing.T) {
		nans := func() []float32 { return slices.Repeat([]float32{float32(math.NaN())}, Panel) }
		rectified, squashed, a := nans(), nans(), nans()
		Rectify(rectified, 0)
		Tanh(squashed)
		p := Product{
			Rows: 1, Cols: Panel, Depth: Panel, A: a, AStride: Panel, Nonzero: masksOf(a),
			B: make([]float32, Panel*Panel), C: make([]float32, Panel), Finish: Rectified, Marks: []uint64{0},
		}
		p.Run()
		isNumber := func(x float32) bool { return !math.IsNaN(float64(x)) }
		if slices.ContainsFunc(slices.Concat(rectified, squashed, p.C), isNumber) {
			t.Fatal(rectified, squashed, p.C)
		}
	})
}

func BenchmarkProduct(b *testing.B) {
	const rows = 128
	rng := rand.New(rand.NewPCG(1, 2))
	p := Product{
		Rows: rows, Cols: Panel, Depth: Panel, AStride: Panel, Start: make([]float32, Panel),
		A: rectified(rng, rows*Panel), B: rectified(rng, Panel*Panel), C: Aligned[float32](rows * Panel),
	}
	measure := func(run func()) func(b *testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(2*rows*Panel*Panel*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
		}
	}
	for _, zeros := range []int{50, 0} {
		p.Nonzero = masksOf(p.A)
		if zeros == 0 {
			p.Nonzero = nil
			copy(p.A, normal(rng, len(p.A)))
		}
		b.Run(fmt.Sprintf("zeros=%d%%", zeros), func(b *testing.B) {
			ForEachLevel(b, measure(p.Run))
			b.Run("gonum", measure(func() {
				general := func(rows int, x []float32) blas32.General {
					return blas32.General{Rows: rows, Cols: Panel, Stride: Panel, Data: x}
				}
				blas32.Gemm(blas.NoTrans, blas.NoTrans, 1,
					general(rows, p.A), general(Panel, p.B), 0, general(rows, p.C))
			}))
		})
	}
}
