package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of a block, in bytes: see ../lattice.go.
const (
	strip = 64
	pair  = 2 * strip
	row   = 4 * strip
)

func init() {
	families["lattice"] = func() {
		kernel("kick32", "func(dst, src, taps *float32, orders int)", func(v isa) { kick(v, 3) })
		kernel("kick64", "func(dst, src, taps *float64, orders int)", func(v isa) { kick(v.Float64(), 4) })
		kernel("drift32", "func(dst, src, free, turns, q *float32, orders int, first, step, weight float32)", drift)
		kernel("drift64", "func(dst, src, free, turns, q *float64, orders int, first, step, weight float64)",
			func(v isa) { drift(v.Float64()) })
		kernel("couple32", "func(block *float32, orders int, near, far float32)", couple)
		kernel("couple64", "func(block *float64, orders int, near, far float64)", func(v isa) { couple(v.Float64()) })
		kernel("torque", "func(sum, a, b *float32, orders int, first, step float32)", torque)
		kernel("propagate", "func(dst, src, matrix *float32, plan *uint32, orders int, weight float32)", propagate)
		kernel("moments", "func(sums, state, q *float32, orders, blocks int, first, step, weight, tiny float32)",
			moments)
	}
}

// A phasor is a complex number in each lane.
type phasor struct{ re, im vec }

func at(base reg.Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func (v isa) loadPhasor(m Mem) phasor { return phasor{v.Load(m), v.Load(m.Offset(strip))} }

func (v isa) storePhasor(m Mem, z phasor) {
	v.Store(m, z.re)
	v.Store(m.Offset(strip), z.im)
}

func (v isa) times(a, b phasor) phasor {
	z := phasor{v.Vec(), v.Vec()}
	v.Mul(z.re, a.re, b.re)
	v.Mul(z.im, a.re, b.im)
	v.MulSub(z.re, a.im, b.im)
	v.MulAdd(z.im, a.im, b.re)
	return z
}

func (v isa) addTimes(sum, a, b phasor) {
	v.MulAdd(sum.re, a.re, b.re)
	v.MulAdd(sum.im, a.re, b.im)
	v.MulSub(sum.re, a.im, b.im)
	v.MulAdd(sum.im, a.im, b.re)
}

// subTimesI is d −= i·x·c, for a real x.
func (v isa) subTimesI(d phasor, x vec, c phasor) {
	v.MulAdd(d.re, x, c.im)
	v.MulSub(d.im, x, c.re)
}

// neighbours is the sum of the phasors m rows below and above.
func (v isa) neighbours(centre Mem, m int) phasor {
	both := v.loadPhasor(centre.Offset(-m * row))
	v.Add(both.re, both.re, centre.Offset(m*row))
	v.Add(both.im, both.im, centre.Offset(m*row+strip))
	return both
}

// across emits body for each vector in a strip, with its offset.
func (v isa) across(body func(offset int)) {
	for offset := 0; offset < strip; offset += v.Bytes {
		body(offset)
	}
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		ADDQ(I32(bytes), p)
	}
}

func kick(v isa, band int) {
	dst, src, from := param("dst"), param("src"), param("taps")
	taps := make([]phasor, band+1)
	for m := range taps {
		taps[m] = phasor{v.Broadcast(at(from, 2*m*v.Size)), v.Broadcast(at(from, (2*m+1)*v.Size))}
	}
	while(param("orders"), 1, func() {
		for _, part := range []int{0, pair} {
			v.across(func(offset int) {
				centre := at(src, band*row+part+offset)
				sum := v.times(taps[0], v.loadPhasor(centre))
				for m := 1; m <= band; m++ {
					v.addTimes(sum, taps[m], v.neighbours(centre, m))
				}
				v.storePhasor(at(dst, part+offset), sum)
			})
		}
		advance(row, dst, src)
	})
}

func drift(v isa) {
	v.across(func(offset int) {
		dst, src, free, turns := param("dst"), param("src"), param("free"), param("turns")
		source, step := v.Scalar("first"), v.Scalar("step")
		v.MulAdd(source, v.Scalar("weight"), at(param("q"), offset))
		while(param("orders"), 1, func() {
			turn := phasor{v.Broadcast(at(turns, 0)), v.Broadcast(at(turns, v.Size))}
			z := v.times(turn, v.loadPhasor(at(free, offset)))
			c, d := v.loadPhasor(at(src, offset)), v.loadPhasor(at(src, pair+offset))
			v.subTimesI(d, source, c)
			v.storePhasor(at(dst, offset), v.times(z, c))
			v.storePhasor(at(dst, pair+offset), v.times(z, d))
			v.Add(source, source, step)
			advance(row, dst, src)
			advance(pair, free)
			advance(2*v.Size, turns)
		})
	})
}

func couple(v isa) {
	block := param("block")
	weights := []vec{1: v.Scalar("near"), 2: v.Scalar("far")}
	while(param("orders"), 1, func() {
		v.across(func(offset int) {
			centre := at(block, 2*row+offset)
			d := v.loadPhasor(centre.Offset(pair))
			for m := 1; m <= 2; m++ {
				v.subTimesI(d, weights[m], v.neighbours(centre, m))
			}
			v.storePhasor(centre.Offset(pair), d)
		})
		advance(row, block)
	})
}

func torque(v isa) {
	v.across(func(offset int) {
		a, b, out := param("a"), param("b"), at(param("sum"), offset)
		sum, factor, step := v.Load(out), v.Scalar("first"), v.Scalar("step")
		while(param("orders"), 1, func() {
			overlap := v.Zero()
			for _, part := range []int{0, pair} {
				x := v.loadPhasor(at(a, part+offset))
				v.MulAdd(overlap, x.re, at(b, pair-part+strip+offset))
				v.MulSub(overlap, x.im, at(b, pair-part+offset))
			}
			v.MulAdd(sum, factor, overlap)
			v.Add(factor, factor, step)
			advance(row, a, b)
		})
		v.Store(out, sum)
	})
}

func propagate(v isa) {
	v.across(func(offset int) {
		dst, src, matrix, plan := param("dst"), param("src"), param("matrix"), param("plan")
		next := func() reg.Register {
			word := GP64()
			MOVL(at(plan, 0), word.As32())
			advance(4, plan)
			return word
		}
		while(param("orders"), 1, func() {
			c, d, gain := phasor{v.Zero(), v.Zero()}, phasor{v.Zero(), v.Zero()}, phasor{v.Zero(), v.Zero()}
			while(next(), 1, func() {
				entry := Mem{Base: matrix, Index: next(), Scale: 4, Disp: offset}
				column := Mem{Base: src, Index: next(), Scale: 4, Disp: offset}
				u, from := v.loadPhasor(entry), v.loadPhasor(column)
				v.addTimes(c, u, from)
				v.addTimes(gain, v.loadPhasor(entry.Offset(pair)), from)
				v.addTimes(d, u, v.loadPhasor(column.Offset(pair)))
			})
			weight := v.Scalar("weight")
			v.MulAdd(d.re, weight, gain.re)
			v.MulAdd(d.im, weight, gain.im)
			v.storePhasor(at(dst, offset), c)
			v.storePhasor(at(dst, pair+offset), d)
			advance(row, dst)
		})
	})
}

func moments(v isa) {
	v.across(func(offset int) {
		sums, state, stride := param("sums"), param("state"), param("orders")
		SHLQ(U8(8), stride)
		norm, overlap, classical := v.Zero(), v.Zero(), v.Zero()
		first, weight := v.Scalar("first"), v.Scalar("weight")
		while(param("orders"), 1, func() {
			population, slope, coherence := v.Zero(), v.Zero(), phasor{v.Zero(), v.Zero()}
			block, q := GP64(), param("q")
			MOVQ(state, block)
			while(param("blocks"), 1, func() {
				c, d := v.loadPhasor(at(block, offset)), v.loadPhasor(at(block, pair+offset))
				v.MulAdd(coherence.re, c.re, at(block, row+offset))
				v.MulAdd(coherence.im, c.re, at(block, row+strip+offset))
				v.MulAdd(coherence.re, c.im, at(block, row+strip+offset))
				v.MulSub(coherence.im, c.im, at(block, row+offset))

				p, dp := v.Scalar("tiny"), v.Vec()
				v.MulAdd(p, c.re, c.re)
				v.MulAdd(p, c.im, c.im)
				v.Mul(dp, c.re, d.re)
				v.MulAdd(dp, c.im, d.im)
				v.Add(population, population, p)
				v.Add(slope, slope, dp)
				v.Div(p, dp, p)
				v.MulAdd(classical, p, dp)

				source := v.Load(at(q, offset))
				v.Horner(source, weight, first)
				v.subTimesI(d, source, c)
				v.MulAdd(norm, d.re, d.re)
				v.MulAdd(norm, d.im, d.im)
				v.MulAdd(overlap, c.re, d.im)
				v.MulSub(overlap, c.im, d.re)
				ADDQ(stride, block)
				advance(strip, q)
			})
			v.storePhasor(at(sums, offset), phasor{population, slope})
			v.storePhasor(at(sums, pair+offset), coherence)
			v.Add(first, first, v.Scalar("step"))
			advance(row, sums, state)
		})
		v.storePhasor(at(sums, offset), phasor{norm, overlap})
		v.Store(at(sums, pair+offset), classical)
	})
}
