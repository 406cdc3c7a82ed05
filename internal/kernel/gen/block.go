package main

func init() { families["block"] = block }

func block() {
	kernel("transpose", "func(dst, src []float32, rows, cols int)", transpose)
	kernel("dots", "func(dst, start, a, w []float32, startStep, outputs, depth int)", dots)
	kernel("columnDots", "func(sums, x, y []float32, rows int)", columnDots)
	kernel("combine", "func(dst, x, y, a, b, c []float32, rows int)", combine)
	kernel("fetch", "func(src []float32, offsets []uint32, width int)", fetch)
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

// dots has a loop for each count of outputs, since that decides which row and which output each lane of dst takes.
func dots(v isa) {
	dst, start, a, left := v.Base("dst"), v.Base("start"), v.Base("a"), v.Len("dst")
	stride := v.inBytes(v.Param("depth"))
	v.cases("outputs", []int{1, 2, 3, 4, 5, 6, 7, 8}, func(outputs int) {
		v.While(left, outputs*v.Lanes(), func() {
			for first := 0; first < outputs*v.Lanes(); first += v.Lanes() {
				sums := v.totals(v.products(a, stride, first, outputs))
				v.Add(sums, sums, at(start, 4*first))
				v.Store(at(dst, 4*first), sums)
			}
			v.advance(outputs*v.Bytes, dst)
			v.Increase(start, v.Times(v.Param("startStep"), outputs*v.Lanes()))
			v.Increase(a, v.Times(stride, v.Lanes()))
		})
	})
}

// products returns a vector for each of Lanes numbers of a·wᵀ, from the first on, whose lanes add up to that number.
func (v isa) products(a, stride word, first, outputs int) []vec {
	sums := make([]vec, v.Lanes())
	for i := range sums {
		sums[i] = v.Zero()
	}
	column, wColumn := v.Times(stride, first/outputs), v.Base("w")
	v.Increase(column, a)
	v.While(v.Param("depth"), v.Lanes(), func() {
		var w []vec
		row := v.copyOf(wColumn)
		for range outputs {
			w = append(w, v.Load(at(row, 0)))
			v.Increase(row, stride)
		}
		row = v.copyOf(column)
		for i, sum := range sums {
			output := (first + i) % outputs
			if i > 0 && output == 0 {
				v.Increase(row, stride)
			}
			v.MulAdd(sum, w[output], at(row, 0))
		}
		v.advance(v.Bytes, column, wColumn)
	})
	return sums
}

// totals returns, in lane i, the sum of the lanes of vector i.
func (v isa) totals(sums []vec) vec {
	for stage := 0; len(sums) > 1; stage++ {
		for i := range len(sums) / 2 {
			low, high := v.Butterfly(stage, sums[2*i], sums[2*i+1])
			v.Add(low, low, high)
			sums[i] = low
		}
		sums = sums[:len(sums)/2]
	}
	return sums[0]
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

func fetch(v isa) {
	src, offsets, last := v.Base("src"), v.Base("offsets"), v.Param("width")
	v.Increase(last, -1)
	v.While(v.Len("offsets"), 1, func() {
		row, middle := v.Word(), v.Word()
		v.Address(row, indexed(src, v.LoadUint32(at(offsets, 0)), 4))
		v.Address(middle, indexed(row, last, 2))
		v.Prefetch(at(row, 0))
		v.Prefetch(at(middle, 0))
		v.Prefetch(indexed(row, last, 4))
		v.advance(4, offsets)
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
