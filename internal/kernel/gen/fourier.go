package main

func init() {
	families["fourier"] = func() {
		const halves = "func(low, high, twiddles *float64, rows int)"
		kernel("split", halves, func(v isa) { butterflies(v, isa.split) })
		kernel("merge", halves, func(v isa) { butterflies(v, isa.merge) })
		kernel("mix", "func(block, matrix *float64, rows int)", mix)
		kernel("potential", "func(block, turns *float64, rows int, half, one, two float64)", potential)
	}
}

func (v isa) sumAndDifference(a, b phasor) (sum, difference phasor) {
	sum, difference = phasor{v.Vec(), v.Vec()}, phasor{v.Vec(), v.Vec()}
	v.Add(sum.re, a.re, b.re)
	v.Add(sum.im, a.im, b.im)
	v.Sub(difference.re, a.re, b.re)
	v.Sub(difference.im, a.im, b.im)
	return sum, difference
}

func (v isa) split(a, b, twiddle phasor) (low, high phasor) {
	sum, difference := v.sumAndDifference(a, b)
	return sum, v.times(difference, twiddle)
}

func (v isa) merge(a, b, twiddle phasor) (low, high phasor) {
	return v.sumAndDifference(a, v.timesConjugate(b, twiddle))
}

func (v isa) timesConjugate(a, b phasor) phasor {
	z := phasor{v.Vec(), v.Vec()}
	v.Mul(z.re, a.re, b.re)
	v.Mul(z.im, a.im, b.re)
	v.MulAdd(z.re, a.im, b.im)
	v.MulSub(z.im, a.re, b.im)
	return z
}

func butterflies(v isa, butterfly func(v isa, a, b, twiddle phasor) (low, high phasor)) {
	low, high, twiddles := v.Param("low"), v.Param("high"), v.Param("twiddles")
	v.While(v.Param("rows"), 1, func() {
		v.across(func(offset int) {
			twiddle := v.loadPhasor(at(twiddles, offset))
			for _, part := range []int{offset, pair + offset} {
				a, b := butterfly(v, v.loadPhasor(at(low, part)), v.loadPhasor(at(high, part)), twiddle)
				v.storePhasor(at(low, part), a)
				v.storePhasor(at(high, part), b)
			}
		})
		v.advance(row, low, high)
		v.advance(pair, twiddles)
	})
}

func mix(v isa) {
	block, matrix := v.Param("block"), v.Param("matrix")
	v.While(v.Param("rows"), 1, func() {
		v.mixPair(block, matrix, 0)
		v.mixPair(block, matrix, pair)
		v.advance(row, block)
	})
}

func (v isa) mixPair(block, matrix word, part int) {
	sums := map[int]phasor{}
	v.across(func(offset int) { sums[offset] = phasor{v.Zero(), v.Zero()} })
	for lane := range strip / v.Size {
		from := at(block, part+lane*v.Size)
		z := phasor{v.Factor(from), v.Factor(from.plus(strip))}
		v.across(func(offset int) { v.addTimes(sums[offset], z, v.loadPhasor(at(matrix, lane*pair+offset))) })
	}
	v.across(func(offset int) { v.storePhasor(at(block, part+offset), sums[offset]) })
}

func potential(v isa) {
	block, turns := v.Param("block"), v.Param("turns")
	half, one, two := v.Scalar("half"), v.Scalar("one"), v.Scalar("two")
	v.While(v.Param("rows"), 1, func() {
		v.across(func(offset int) {
			c, d := v.loadPhasor(at(block, offset)), v.loadPhasor(at(block, pair+offset))
			tangent, slope := v.Vec(), v.Vec()
			v.Mul(tangent, c.re, c.re)
			v.MulAdd(tangent, c.im, c.im)
			v.Mul(tangent, tangent, half)
			v.Mul(slope, c.re, d.re)
			v.MulAdd(slope, c.im, d.im)

			ratio := v.Load(one)
			v.MulAdd(ratio, tangent, tangent)
			v.Div(ratio, two, ratio)
			v.Mul(slope, slope, half)
			v.Add(slope, slope, slope)
			v.Mul(slope, slope, ratio)
			v.subTimesI(d, slope, c)

			v.Mul(tangent, tangent, ratio)
			v.Sub(ratio, ratio, one)
			z := v.timesConjugate(v.loadPhasor(at(turns, offset)), phasor{ratio, tangent})
			v.storePhasor(at(block, offset), v.times(z, c))
			v.storePhasor(at(block, pair+offset), v.times(z, d))
		})
		v.advance(row, block)
		v.advance(pair, turns)
	})
}
