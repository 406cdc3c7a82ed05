package main

// The layout of a block, in bytes: see ../lattice.go.
const (
	strip = 64
	pair  = 2 * strip
	row   = 4 * strip
)

func init() {
	families["lattice"] = func() {
		kernel("kick32", "func(dst, src, taps *float32, orders int)", func(v isa) { kick(v, 3) })
		kernel("kick64", "func(dst, src, taps *float64, orders int)", func(v isa) { kick(v, 4) })
		kernel("drift32", "func(dst, src, free, turns, q *float32, orders int, first, step, weight float32)", drift)
		kernel("drift64", "func(dst, src, free, turns, q *float64, orders int, first, step, weight float64)", drift)
		kernel("couple32", "func(block *float32, orders int, near, far float32)", couple)
		kernel("couple64", "func(block *float64, orders int, near, far float64)", couple)
		kernel("torque", "func(sum, a, b *float32, orders int, first, step float32)", torque)
		kernel("propagate32", "func(dst, src, matrix *float32, plan *uint32, orders int, weight float32)", propagate)
		kernel("propagate64", "func(dst, src, matrix *float64, plan *uint32, orders int, weight float64)", propagate)
		kernel("moments", "func(sums, state, q *float32, orders, blocks int, first, step, weight, tiny float32)",
			moments)
	}
}

// A phasor is a complex number in each lane.
type phasor struct{ re, im vec }

func (v isa) loadPhasor(m mem) phasor { return phasor{v.Load(m), v.Load(m.plus(strip))} }

func (v isa) storePhasor(m mem, z phasor) {
	v.Store(m, z.re)
	v.Store(m.plus(strip), z.im)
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
func (v isa) neighbours(centre mem, m int) phasor {
	both := v.loadPhasor(centre.plus(-m * row))
	v.Add(both.re, both.re, centre.plus(m*row))
	v.Add(both.im, both.im, centre.plus(m*row+strip))
	return both
}

// across emits body for each vector in a strip, with its offset.
func (v isa) across(body func(offset int)) {
	for offset := 0; offset < strip; offset += v.Bytes {
		body(offset)
	}
}

func kick(v isa, band int) {
	dst, src, from := v.Param("dst"), v.Param("src"), v.Param("taps")
	taps := make([]phasor, band+1)
	for m := range taps {
		taps[m] = phasor{v.Factor(at(from, 2*m*v.Size)), v.Factor(at(from, (2*m+1)*v.Size))}
	}
	v.While(v.Param("orders"), 1, func() {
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
		v.advance(row, dst, src)
	})
}

func drift(v isa) {
	v.across(func(offset int) {
		dst, src, free, turns := v.Param("dst"), v.Param("src"), v.Param("free"), v.Param("turns")
		source, step := v.Scalar("first"), v.Scalar("step")
		v.MulAdd(source, v.Scalar("weight"), at(v.Param("q"), offset))
		v.While(v.Param("orders"), 1, func() {
			turn := phasor{v.Factor(at(turns, 0)), v.Factor(at(turns, v.Size))}
			z := v.times(turn, v.loadPhasor(at(free, offset)))
			c, d := v.loadPhasor(at(src, offset)), v.loadPhasor(at(src, pair+offset))
			v.subTimesI(d, source, c)
			v.storePhasor(at(dst, offset), v.times(z, c))
			v.storePhasor(at(dst, pair+offset), v.times(z, d))
			v.Add(source, source, step)
			v.advance(row, dst, src)
			v.advance(pair, free)
			v.advance(2*v.Size, turns)
		})
	})
}

func couple(v isa) {
	block := v.Param("block")
	weights := []vec{1: v.Scalar("near"), 2: v.Scalar("far")}
	v.While(v.Param("orders"), 1, func() {
		v.across(func(offset int) {
			centre := at(block, 2*row+offset)
			d := v.loadPhasor(centre.plus(pair))
			for m := 1; m <= 2; m++ {
				v.subTimesI(d, weights[m], v.neighbours(centre, m))
			}
			v.storePhasor(centre.plus(pair), d)
		})
		v.advance(row, block)
	})
}

func torque(v isa) {
	v.across(func(offset int) {
		a, b, out := v.Param("a"), v.Param("b"), at(v.Param("sum"), offset)
		sum, factor, step := v.Load(out), v.Scalar("first"), v.Scalar("step")
		v.While(v.Param("orders"), 1, func() {
			overlap := v.Zero()
			for _, part := range []int{0, pair} {
				x := v.loadPhasor(at(a, part+offset))
				v.MulAdd(overlap, x.re, at(b, pair-part+strip+offset))
				v.MulSub(overlap, x.im, at(b, pair-part+offset))
			}
			v.MulAdd(sum, factor, overlap)
			v.Add(factor, factor, step)
			v.advance(row, a, b)
		})
		v.Store(out, sum)
	})
}

func propagate(v isa) {
	v.across(func(offset int) {
		dst, src, matrix, plan := v.Param("dst"), v.Param("src"), v.Param("matrix"), v.Param("plan")
		next := func() word {
			r := v.LoadUint32(at(plan, 0))
			v.advance(4, plan)
			return r
		}
		v.While(v.Param("orders"), 1, func() {
			c, d, gain := phasor{v.Zero(), v.Zero()}, phasor{v.Zero(), v.Zero()}, phasor{v.Zero(), v.Zero()}
			v.While(next(), 1, func() {
				entry := indexed(matrix, next(), 4).plus(offset)
				column := indexed(src, next(), 4).plus(offset)
				u, from := v.loadPhasor(entry), v.loadPhasor(column)
				v.addTimes(c, u, from)
				v.addTimes(gain, v.loadPhasor(entry.plus(pair)), from)
				v.addTimes(d, u, v.loadPhasor(column.plus(pair)))
			})
			weight := v.Scalar("weight")
			v.MulAdd(d.re, weight, gain.re)
			v.MulAdd(d.im, weight, gain.im)
			v.storePhasor(at(dst, offset), c)
			v.storePhasor(at(dst, pair+offset), d)
			v.advance(row, dst)
		})
	})
}

func moments(v isa) {
	v.across(func(offset int) {
		sums, state, stride := v.Param("sums"), v.Param("state"), v.Param("orders")
		v.ShiftLeft(stride, stride, 8) // times the 256 bytes in a row
		norm, overlap, classical := v.Zero(), v.Zero(), v.Zero()
		first, weight := v.Scalar("first"), v.Scalar("weight")
		v.While(v.Param("orders"), 1, func() {
			population, slope, coherence := v.Zero(), v.Zero(), phasor{v.Zero(), v.Zero()}
			block, q := v.Word(), v.Param("q")
			v.Move(block, state)
			v.While(v.Param("blocks"), 1, func() {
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
				source = v.Horner(source, weight, first)
				v.subTimesI(d, source, c)
				v.MulAdd(norm, d.re, d.re)
				v.MulAdd(norm, d.im, d.im)
				v.MulAdd(overlap, c.re, d.im)
				v.MulSub(overlap, c.im, d.re)
				v.Increase(block, stride)
				v.advance(strip, q)
			})
			v.storePhasor(at(sums, offset), phasor{population, slope})
			v.storePhasor(at(sums, pair+offset), coherence)
			v.Add(first, first, v.Scalar("step"))
			v.advance(row, sums, state)
		})
		v.storePhasor(at(sums, offset), phasor{norm, overlap})
		v.Store(at(sums, pair+offset), classical)
	})
}
