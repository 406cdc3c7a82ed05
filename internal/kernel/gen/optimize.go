package main

func init() { families["optimize"] = optimize }

func optimize() {
	kernel("sgd", "func(w, g, m []float32, scale, rate, momentum, floor float32)", func(v isa) {
		scale, rate, momentum, floor := v.Scalar("scale"), v.Scalar("rate"), v.Scalar("momentum"), v.Scalar("floor")
		zero := v.Zero()
		v.each([]string{"w", "g", "m"}, func(at []mem) {
			w, m := v.Load(at[0]), v.Vec()
			v.Mul(m, scale, at[1])
			v.MulAdd(m, momentum, at[2])
			v.flush(m, floor)
			v.MulSub(w, rate, m)
			v.Store(at[0], w)
			v.Store(at[1], zero)
			v.Store(at[2], m)
		})
	})

	const adam = "func(w, g, m, s []float32, scale, rate, take1, take2, epsilon, floor float32)"
	kernel("adam", adam, func(v isa) {
		scale, rate, epsilon, floor := v.Scalar("scale"), v.Scalar("rate"), v.Scalar("epsilon"), v.Scalar("floor")
		take1, take2, zero := v.Scalar("take1"), v.Scalar("take2"), v.Zero()
		v.each([]string{"w", "g", "m", "s"}, func(at []mem) {
			w, g, m, s, t := v.Load(at[0]), v.Vec(), v.Load(at[2]), v.Load(at[3]), v.Vec()
			v.Mul(g, scale, at[1])
			v.Sub(t, g, m)
			v.MulAdd(m, take1, t)
			v.flush(m, floor)
			v.Mul(g, g, g)
			v.Sub(g, g, s)
			v.MulAdd(s, take2, g)
			v.flush(s, floor)
			v.Sqrt(t, s)
			v.Add(t, t, epsilon)
			v.Div(t, m, t)
			v.MulSub(w, rate, t)
			v.Store(at[0], w)
			v.Store(at[1], zero)
			v.Store(at[2], m)
			v.Store(at[3], s)
		})
	})

	kernel("lerp", "func(x, to []float32, share float32)", func(v isa) {
		share := v.Scalar("share")
		v.each([]string{"x", "to"}, func(at []mem) {
			x, gap := v.Load(at[0]), v.Load(at[1])
			v.Sub(gap, gap, x)
			v.MulAdd(x, share, gap)
			v.Store(at[0], x)
		})
	})

	kernel("squares", "func(x []float32, sums *[16]float32)", func(v isa) {
		next, left := v.Base("x"), v.Len("x")
		sums := []vec{v.Zero(), v.Zero(), v.Zero(), v.Zero()} // they take turns, so that none waits
		for _, turns := range [][]vec{sums, sums[:1]} {
			v.While(left, len(turns)*v.Lanes(), func() {
				for i, sum := range turns {
					x := v.Load(at(next, i*v.Bytes))
					v.MulAdd(sum, x, x)
				}
				v.advance(len(turns)*v.Bytes, next)
			})
		}
		for _, sum := range sums[1:] {
			v.Add(sums[0], sums[0], sum)
		}
		v.Store(at(v.Param("sums"), 0), sums[0])
	})
}

// flush rounds x to zero long before it is denormal, by adding and subtracting floor.
func (v isa) flush(x, floor vec) {
	v.Add(x, x, floor)
	v.Sub(x, x, floor)
}
