package main

func init() { families["activation"] = activation }

func activation() {
	kernel("rectify", "func(x []float32, slope float32)", func(v isa) {
		slope := v.Scalar("slope")
		v.each([]string{"x"}, func(at []mem) {
			x, scaled := v.Load(at[0]), v.Vec()
			v.Mul(scaled, x, slope)
			v.Max(x, scaled, x)
			v.Store(at[0], x)
		})
	})

	kernel("rectifyGradient", "func(d, y []float32, slope float32)", func(v isa) {
		slope, zero := v.Scalar("slope"), v.Zero()
		v.each([]string{"d", "y"}, func(at []mem) {
			d := v.Load(at[0])
			v.ScaleUnlessPositive(d, slope, at[1], zero)
			v.Store(at[0], d)
		})
	})

	kernel("tanh", "func(x []float32, terms *[13]float32)", func(v isa) {
		table := v.Param("terms")
		terms := make([]vec, 11)
		for i := range terms {
			terms[i] = v.Broadcast(at(table, 4*i))
		}
		lowest, highest := at(table, 4*11), at(table, 4*12)
		polynomial := func(x vec, terms []vec) vec {
			sum := v.Load(terms[0])
			for _, term := range terms[1:] {
				sum = v.Horner(sum, x, term)
			}
			return sum
		}
		v.each([]string{"x"}, func(at []mem) {
			x, square := v.Broadcast(lowest), v.Vec()
			v.Max(x, x, at[0]) // in this order NaN survives
			v.Min(x, v.Broadcast(highest), x)
			v.Mul(square, x, x)
			v.Mul(x, x, polynomial(square, terms[:7]))
			v.Div(x, x, polynomial(square, terms[7:]))
			v.Store(at[0], x)
		})
	})

	kernel("tanhGradient", "func(d, y []float32)", func(v isa) {
		v.each([]string{"d", "y"}, func(at []mem) {
			d, y := v.Load(at[0]), v.Load(at[1])
			v.Mul(y, y, y)
			v.MulSub(d, y, d)
			v.Store(at[0], d)
		})
	})
}
