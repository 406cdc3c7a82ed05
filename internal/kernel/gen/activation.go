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

	kernel("tanh", "func(x []float32, terms *[12]float32)", func(v isa) {
		table := v.Param("terms")
		terms := make([]vec, 12)
		for i := range terms {
			terms[i] = v.Broadcast(at(table, 4*i))
		}
		lowest, highest := terms[10], terms[11]
		polynomial := func(x vec, terms []vec) vec {
			sum := v.Load(terms[0])
			for _, term := range terms[1:] {
				sum = v.Horner(sum, x, term)
			}
			return sum
		}
		v.each([]string{"x"}, func(at []mem) {
			x, square := v.Vec(), v.Vec()
			v.Max(x, lowest, at[0]) // in this order NaN survives
			v.Min(x, highest, x)
			v.Mul(square, x, x)
			v.Mul(x, x, polynomial(square, terms[:5]))
			v.Div(x, x, polynomial(square, terms[5:10]))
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
