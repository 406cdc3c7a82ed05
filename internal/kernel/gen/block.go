package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["block"] = block }

func block() {
	kernel("transpose", "func(dst, src []float32, rows, cols int)", transpose)
	kernel("dots", "func(dst, a, w []float32)", dots)
}

// butterfly shuffles pairs of vectors, Lanes of them in all, until each lane holds numbers from only one.
// Keeping both halves of every pair transposes them; adding the halves gives their sums.
func (v isa) butterfly(stage int, a, b vec) (low, high vec) {
	low, high = v.Vec(), v.Vec()
	switch {
	case stage == 0:
		VUNPCKLPS(b, a, low)
		VUNPCKHPS(b, a, high)
	case stage == 1:
		VUNPCKLPD(b, a, low)
		VUNPCKHPD(b, a, high)
	case v.wide():
		VSHUFF32X4(U8(0x88), b, a, low)
		VSHUFF32X4(U8(0xdd), b, a, high)
	default:
		VPERM2F128(U8(0x20), b, a, low)
		VPERM2F128(U8(0x31), b, a, high)
	}
	return low, high
}

// copyOf returns a new register that holds r.
func copyOf(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// inBytes loads a parameter that counts float32s.
func inBytes(count reg.Register) reg.Register {
	SHLQ(U8(2), count)
	return count
}

func transpose(v isa) {
	dst, src, rows := base("dst"), base("src"), param("rows")
	dstRow, srcRow := inBytes(param("rows")), inBytes(param("cols"))
	while(rows, v.Lanes(), func() {
		to, from := copyOf(dst), copyOf(src)
		while(param("cols"), v.Lanes(), func() {
			var xs []vec
			row := copyOf(from)
			for range v.Lanes() {
				xs = append(xs, v.Load(Mem{Base: row}))
				ADDQ(srcRow, row)
			}
			columns := make([]vec, v.Lanes())
			var split func(stage, column int, xs []vec)
			split = func(stage, column int, xs []vec) {
				if len(xs) == 1 {
					columns[column] = xs[0]
					return
				}
				lows, highs := make([]vec, len(xs)/2), make([]vec, len(xs)/2)
				for i := range lows {
					lows[i], highs[i] = v.butterfly(stage, xs[2*i], xs[2*i+1])
				}
				split(stage+1, column, lows)
				split(stage+1, column+[]int{2, 1, 4, 8}[stage], highs)
			}
			split(0, 0, xs)
			for _, column := range columns {
				v.Store(Mem{Base: to}, column)
				ADDQ(dstRow, to)
			}
			ADDQ(I32(v.Bytes), from)
		})
		ADDQ(I32(v.Bytes), dst)
		down := GP64()
		IMUL3Q(U8(v.Lanes()), srcRow, down)
		ADDQ(down, src)
	})
}

func dots(v isa) {
	a, aRow := base("a"), inBytes(Load(Param("w").Len(), GP64()))
	v.each([]string{"dst"}, func(at []Mem) {
		sums := make([]vec, v.Lanes())
		for i := range sums {
			sums[i] = v.Zero()
		}
		column := copyOf(a)
		v.each([]string{"w"}, func(at []Mem) {
			w, row := v.Load(at[0]), copyOf(column)
			for i := 0; i < len(sums); i += 2 {
				v.MulAdd(sums[i], w, Mem{Base: row})
				v.MulAdd(sums[i+1], w, Mem{Base: row, Index: aRow, Scale: 1})
				LEAQ(Mem{Base: row, Index: aRow, Scale: 2}, row)
			}
			ADDQ(I32(v.Bytes), column)
		})
		for stage := 0; len(sums) > 1; stage++ {
			for i := range len(sums) / 2 {
				low, high := v.butterfly(stage, sums[2*i], sums[2*i+1])
				v.Add(low, low, high)
				sums[i] = low
			}
			sums = sums[:len(sums)/2]
		}
		v.Add(sums[0], sums[0], at[0])
		v.Store(at[0], sums[0])
		down := GP64()
		IMUL3Q(U8(v.Lanes()), aRow, down)
		ADDQ(down, a)
	})
}
