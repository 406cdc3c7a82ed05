package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func init() { families["activation"] = activation }

func activation() {
	kernel("rectify", "func(x []float32, slope float32)", func(v isa) {
		slope := v.Scalar("slope")
		v.each([]string{"x"}, func(at []Mem) {
			x, scaled := v.Load(at[0]), v.Vec()
			v.Mul(scaled, x, slope)
			v.Max(x, scaled, x)
			v.Store(at[0], x)
		})
	})

	kernel("rectifyGradient", "func(d, y []float32, slope float32)", func(v isa) {
		const atLeast = 0x1d
		slope, zero := v.Scalar("slope"), v.Zero()
		v.each([]string{"d", "y"}, func(at []Mem) {
			d := v.Load(at[0])
			if v.wide() {
				off := K()
				VCMPPS(U8(atLeast), at[1], zero, off)
				VMULPS(slope, d, off, d)
			} else {
				off, scaled := v.Vec(), v.Vec()
				VCMPPS(U8(atLeast), at[1], zero, off)
				v.Mul(scaled, d, slope)
				VBLENDVPS(off, scaled, d, d)
			}
			v.Store(at[0], d)
		})
	})

	kernel("tanh", "func(x []float32, terms *[13]float32)", func(v isa) {
		table := param("terms")
		terms := make([]vec, 11)
		for i := range terms {
			terms[i] = v.Broadcast(Mem{Base: table, Disp: 4 * i})
		}
		polynomial := func(x vec, terms []vec) vec {
			sum := v.Load(terms[0])
			for _, term := range terms[1:] {
				v.Horner(sum, x, term)
			}
			return sum
		}
		v.each([]string{"x"}, func(at []Mem) {
			x, square := v.Broadcast(Mem{Base: table, Disp: 4 * 11}), v.Vec()
			v.Max(x, x, at[0]) // in this order NaN survives
			v.Min(x, v.Broadcast(Mem{Base: table, Disp: 4 * 12}), x)
			v.Mul(square, x, x)
			v.Mul(x, x, polynomial(square, terms[:7]))
			v.Div(x, x, polynomial(square, terms[7:]))
			v.Store(at[0], x)
		})
	})

	kernel("tanhGradient", "func(d, y []float32)", func(v isa) {
		v.each([]string{"d", "y"}, func(at []Mem) {
			d, y := v.Load(at[0]), v.Load(at[1])
			v.Mul(y, y, y)
			v.MulSub(d, y, d)
			v.Store(at[0], d)
		})
	})
}
