package main

func init() { families["block"] = block }

func block() {
	kernel("transpose", "func(dst, src []float32, rows, cols int)", transpose)
	kernel("dots", "func(dst, a, w []float32)", dots)
	kernel("columnDots", "func(sums, x, y []float32, rows int)", columnDots)
	kernel("combine", "func(dst, x, y, a, b, c []float32, rows int)", combine)
	kernel("gather", "func(dst, src []float32, offsets []uint32, width int)", gather)
}

func transpose(v isa) {
	dst, src, rows := v.Base("dst"), v.Base("src"), v.Param("rows")
	dstRow, srcRow := v.inBytes(v.Param("rows")), v.inBytes(v.Param("cols"))
	v.While(rows, v.Lanes(), func() {
		to, from := v.copyOf(dst), v.copyOf(src)
		v.While(v.Param("cols"), v.Lanes(), func() {
			var xs []vec
			row := v.copyOf(from)
			for range v.Lanes() {
				xs = append(xs, v.Load(at(row, 0)))
				v.Increase(row, srcRow)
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
					lows[i], highs[i] = v.Butterfly(stage, xs[2*i], xs[2*i+1])
				}
				split(stage+1, column, lows)
				split(stage+1, column+[]int{2, 1, 4, 8}[stage], highs)
			}
			split(0, 0, xs)
			for _, column := range columns {
				v.Store(at(to, 0), column)
				v.Increase(to, dstRow)
			}
			v.advance(v.Bytes, from)
		})
		v.advance(v.Bytes, dst)
		v.Increase(src, v.Times(srcRow, v.Lanes()))
	})
}

func dots(v isa) {
	a, aRow := v.Base("a"), v.inBytes(v.Len("w"))
	v.each([]string{"dst"}, func(dst []mem) {
		sums := make([]vec, v.Lanes())
		for i := range sums {
			sums[i] = v.Zero()
		}
		column := v.copyOf(a)
		v.each([]string{"w"}, func(weights []mem) {
			w, row := v.Load(weights[0]), v.copyOf(column)
			for i := 0; i < len(sums); i += 2 {
				v.MulAdd(sums[i], w, at(row, 0))
				v.MulAdd(sums[i+1], w, indexed(row, aRow, 1))
				v.Address(row, indexed(row, aRow, 2))
			}
			v.advance(v.Bytes, column)
		})
		for stage := 0; len(sums) > 1; stage++ {
			for i := range len(sums) / 2 {
				low, high := v.Butterfly(stage, sums[2*i], sums[2*i+1])
				v.Add(low, low, high)
				sums[i] = low
			}
			sums = sums[:len(sums)/2]
		}
		v.Add(sums[0], sums[0], dst[0])
		v.Store(dst[0], sums[0])
		v.Increase(a, v.Times(aRow, v.Lanes()))
	})
}

// eachRow emits body for every row of the named matrices, at a column. They are as wide as the slice named width.
func (v isa) eachRow(width string, column mem, matrices []string, body func(at []mem)) {
	offset, stride := v.copyOf(column.index), v.inBytes(v.Len(width))
	var at []mem
	for _, name := range matrices {
		at = append(at, indexed(v.Base(name), offset, 1))
	}
	v.While(v.Param("rows"), 1, func() {
		body(at)
		v.Increase(offset, stride)
	})
}

func columnDots(v isa) {
	v.each([]string{"sums"}, func(sums []mem) {
		sum := v.Load(sums[0])
		v.eachRow("sums", sums[0], []string{"x", "y"}, func(at []mem) { v.MulAdd(sum, v.Load(at[0]), at[1]) })
		v.Store(sums[0], sum)
	})
}

func combine(v isa) {
	v.each([]string{"a", "b", "c"}, func(column []mem) {
		a, b, c := v.Load(column[0]), v.Load(column[1]), v.Load(column[2])
		v.eachRow("a", column[0], []string{"dst", "x", "y"}, func(at []mem) {
			sum := v.Horner(v.Load(at[1]), a, c)
			v.MulAdd(sum, b, at[2])
			v.Store(at[0], sum)
		})
	})
}

func gather(v isa) {
	dst, src, offsets, dstRow := v.Base("dst"), v.Base("src"), v.Base("offsets"), v.inBytes(v.Param("width"))
	v.While(v.Len("offsets"), 1, func() {
		from, to, left := v.Word(), v.copyOf(dst), v.Param("width")
		v.Address(from, indexed(src, v.LoadUint32(at(offsets, 0)), 4))
		v.Increase(left, v.Lanes()-1)
		v.While(left, v.Lanes(), func() {
			v.Store(at(to, 0), v.Load(at(from, 0)))
			v.advance(v.Bytes, from, to)
		})
		v.Increase(dst, dstRow)
		v.advance(4, offsets)
	})
}
