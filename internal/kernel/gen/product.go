package main

func init() { families["product"] = product }

const panel = 64 // columns in a full block

// Every product begins with these parameters. Strides are in numbers.
const productParams = "func(c, start, a, b []float32, marks []uint64, rows, startRow int, finish int, "

func product() {
	kernel("dense", productParams+"cols, depth, aRow, aStep int)", func(v isa) {
		v.cases("cols", []int{panel, 48, 32, 16}, func(cols int) { denseTiles(v, cols, func() {}) })
	})

	const ahead = "ahead0, ahead1, ahead2 *float32, pace int)"
	kernel("streaming", productParams+"depth, aRow, aStep int, "+ahead, func(v isa) {
		fetch := v.fetcher()
		denseTiles(v, panel, func() { fetch(arg("pace")) })
	})

	kernel("sparse", productParams+"masks []uint64, "+ahead, func(v isa) { sparseTiles(v, false) })
	kernel("sparseTransposed", productParams+"masks []uint64, "+ahead, func(v isa) { sparseTiles(v, true) })
}

// fetcher returns what prefetches a line from each of the blocks ahead, and moves on by some bytes.
func (v isa) fetcher() func(bytes operand) {
	// One pointer moves, and the other two streams are offsets from it.
	first, second, third := v.Param("ahead0"), v.Param("ahead1"), v.Param("ahead2")
	v.Decrease(second, first)
	v.Decrease(third, first)
	return func(bytes operand) {
		v.Prefetch(at(first, 0))
		v.Prefetch(indexed(first, second, 1))
		v.Prefetch(indexed(first, third, 1))
		v.Increase(first, bytes)
	}
}

// A tile is the part of C that stays in registers while A and B pass by.
type tile struct {
	isa
	offset int     // of its first column, in bytes
	sums   [][]vec // by row and vector
}

// tiles covers C, in tiles of the given heights, from the tallest that fits in registers. It emits accumulate for
// each, and nextRows when it moves down.
func tiles(v isa, cols int, heights []int, accumulate func(t tile), nextRows func(height int)) {
	c, start, rows := v.Base("c"), v.Base("start"), v.Param("rows")
	marks := v.Base("marks")
	vectors := cols / v.Lanes()
	for _, height := range heights {
		across := tileWidth(v, cols, height)
		if across*height > v.Sums {
			continue
		}
		v.While(rows, height, func() {
			for first := 0; first < vectors; first += across {
				t := tile{isa: v, offset: first * v.Bytes, sums: make([][]vec, height)}
				row, startRow := v.Word(), v.Param("startRow")
				v.Move(row, start)
				for i := range t.sums {
					for j := range across {
						t.sums[i] = append(t.sums[i], v.Load(t.at(row, j)))
					}
					v.Address(row, indexed(row, startRow, 4))
				}
				if first+across == vectors {
					v.Move(start, row)
				}
				accumulate(t)
				t.finish(c, marks, cols)
			}
			v.advance(4*cols*height, c)
			v.advance(8*height, marks)
			nextRows(height)
		})
	}
}

// tileWidth is in vectors. Tiles of equal width stand side by side, and narrow to four vectors as they grow taller.
func tileWidth(v isa, cols, height int) int {
	vectors := cols / v.Lanes()
	width := min(vectors, v.Widest, max(4, v.Sums/height))
	for vectors%width != 0 || width%v.Marked != 0 {
		width--
	}
	return width
}

func (t tile) at(row word, vector int) mem { return at(row, t.offset+vector*t.Bytes) }

// add does one step of the depth: a column of A times the row of B.
func (t tile) add(a func(row int) mem, b word) {
	height, width := len(t.sums), len(t.sums[0])
	if height < width { // hold the fewer of the two in registers
		xs := make([]vec, height)
		for i := range xs {
			xs[i] = t.Factor(a(i))
		}
		for j := range width {
			y := t.Load(t.at(b, j))
			for i, x := range xs {
				t.MulAdd(t.sums[i][j], x, y)
			}
		}
		return
	}
	ys := make([]vec, width)
	for j := range ys {
		ys[j] = t.Load(t.at(b, j))
	}
	for i := range height {
		x := t.Factor(a(i))
		for j, y := range ys {
			t.MulAdd(t.sums[i][j], x, y)
		}
	}
}

// finish applies a ReLU or its gradient, if asked, and stores the tile.
func (t tile) finish(c, marks word, cols int) {
	const rectify = 1 // kernel.Rectified, which lies between the other two
	gate, store := label("gate"), label("store")
	each := func(emit func(sums []vec, bits mem)) {
		for i, row := range t.sums {
			for j := 0; j < len(row); j += t.Marked {
				emit(row[j:j+t.Marked], at(marks, 8*i+(t.offset+j*t.Bytes)/32))
			}
		}
	}
	zero := t.Zero()
	t.Compare(arg("finish"), rectify)
	t.Jump(less, store)
	t.Jump(greater, gate)
	mark := t.Marker(zero)
	each(func(sums []vec, bits mem) {
		for _, sum := range sums {
			t.Max(sum, zero, sum) // in this order NaN survives
		}
		mark(sums, bits)
	})
	t.Jump(always, store)
	t.Label(gate)
	each(t.Gater(zero))
	t.Label(store)
	for i, row := range t.sums {
		for j, sum := range row {
			t.Store(t.at(c, j).plus(4*cols*i), sum)
		}
	}
}

func denseTiles(v isa, cols int, eachStep func()) {
	a, aRow, aStep := v.Base("a"), v.Param("aRow"), v.Param("aStep")
	aRow, aStep = v.inBytes(aRow), v.inBytes(aStep)
	tiles(v, cols, []int{6, 4, 3, 2, 1}, func(t tile) {
		b, depth := v.Base("b"), v.Param("depth")
		pointers := []word{v.copyOf(a)} // one for every Reach rows
		for above := a; len(pointers)*v.Reach < len(t.sums); above = pointers[len(pointers)-1] {
			below := v.Word()
			v.Address(below, indexed(above, aRow, 2))
			for range v.Reach - 2 {
				v.Increase(below, aRow)
			}
			pointers = append(pointers, below)
		}
		v.Repeat(depth, func() {
			t.add(func(row int) mem {
				if row%v.Reach == 0 {
					return at(pointers[row/v.Reach], 0)
				}
				return indexed(pointers[row/v.Reach], aRow, row%v.Reach)
			}, b)
			eachStep()
			for _, pointer := range pointers {
				v.Increase(pointer, aStep)
			}
			v.advance(4*cols, b)
		})
	}, func(height int) { v.Increase(a, v.Times(aRow, height)) })
}

// sparseTiles skips the steps at which a tile's column of A is all zeros. Low tiles skip the most, and
// eight sums are the fewest that keep the multipliers busy. Its pace is the lines to fetch for each row.
func sparseTiles(v isa, transposed bool) {
	a, b, masks := v.Base("a"), v.Base("b"), v.Base("masks")
	fetch := v.fetcher()
	aRow := 4 * panel
	if transposed {
		aRow = 4
	}
	heights := []int{1}
	if tileWidth(v, panel, 1) < 8 {
		heights = []int{2, 1}
	}
	tiles(v, panel, heights, func(t tile) {
		v.EachBit(masks, len(t.sums), func(k word) {
			row := v.Word()
			v.ShiftLeft(row, k, 8) // times the 256 bytes in a row
			column := indexed(a, k, 4)
			if transposed {
				v.Move(k, row)
				column.scale = 1
			}
			v.Increase(row, b)
			t.add(func(i int) mem { return column.plus(i * aRow) }, row)
		})
	}, func(height int) {
		v.advance(height*aRow, a)
		v.advance(8*height, masks)
		v.While(v.Param("pace"), 1, func() {
			for range height {
				fetch(64)
			}
		})
	})
}
