package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["product"] = product }

const panel = 64 // columns in a full block

// Every product begins with these parameters. Strides are in numbers.
const productParams = "func(c, start, a, b []float32, marks []uint64, rows, startRow int, finish int, "

func product() {
	kernel("dense", productParams+"cols, depth, aRow, aStep int)", func(v isa) {
		end := label("end")
		for cols := panel; cols > 0; cols -= 16 {
			narrower := label("narrower")
			CMPQ(param("cols"), I32(cols))
			JNE(LabelRef(narrower))
			denseTiles(v, cols, func() {})
			JMP(LabelRef(end))
			Label(narrower)
		}
		Label(end)
	})

	const ahead = "ahead0, ahead1, ahead2 *float32, pace int)"
	kernel("streaming", productParams+"depth, aRow, aStep int, "+ahead, func(v isa) {
		// One pointer moves, and the other two streams are offsets from it.
		first, second, third := param("ahead0"), param("ahead1"), param("ahead2")
		SUBQ(first, second)
		SUBQ(first, third)
		denseTiles(v, panel, func() {
			PREFETCHT1(Mem{Base: first})
			PREFETCHT1(Mem{Base: first, Index: second, Scale: 1})
			PREFETCHT1(Mem{Base: first, Index: third, Scale: 1})
			ADDQ(address("pace"), first)
		})
	})

	kernel("sparse", productParams+"masks []uint64)", func(v isa) { sparseTiles(v, false) })
	kernel("sparseTransposed", productParams+"masks []uint64)", func(v isa) { sparseTiles(v, true) })
}

// A tile is the part of C that stays in registers while A and B pass by.
type tile struct {
	isa
	offset int     // of its first column, in bytes
	sums   [][]vec // by row and vector
}

// tiles covers C, in tiles of the given heights, from the tallest. It emits accumulate for each, and nextRows
// when it moves down.
func tiles(v isa, cols int, heights []int, accumulate func(t tile), nextRows func(height int)) {
	c, start, rows := base("c"), base("start"), param("rows")
	marks := base("marks")
	vectors := cols / v.Lanes()
	across := tileWidth(v, cols)
	for _, height := range heights {
		while(rows, height, func() {
			for first := 0; first < vectors; first += across {
				t := tile{isa: v, offset: first * v.Bytes, sums: make([][]vec, height)}
				row, startRow := GP64(), param("startRow")
				MOVQ(start, row)
				for i := range t.sums {
					for j := range across {
						t.sums[i] = append(t.sums[i], v.Load(t.at(row, j)))
					}
					LEAQ(Mem{Base: row, Index: startRow, Scale: 4}, row)
				}
				if first+across == vectors {
					MOVQ(row, start)
				}
				accumulate(t)
				t.finish(c, marks, cols)
			}
			ADDQ(I32(4*cols*height), c)
			ADDQ(I32(8*height), marks)
			nextRows(height)
		})
	}
}

// tileWidth is in vectors. AVX2 needs two tiles side by side for more than 32 columns.
func tileWidth(v isa, cols int) int {
	vectors := cols / v.Lanes()
	if vectors > 4 {
		return vectors / 2
	}
	return vectors
}

func (t tile) at(row reg.Register, vector int) Mem {
	return Mem{Base: row, Disp: t.offset + vector*t.Bytes}
}

// add does one step of the depth: a column of A times the row of B.
func (t tile) add(a func(row int) Mem, b reg.Register) {
	height, width := len(t.sums), len(t.sums[0])
	if height < width { // hold the fewer of the two in registers
		xs := make([]vec, height)
		for i := range xs {
			xs[i] = t.Broadcast(a(i))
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
		x := t.Broadcast(a(i))
		for j, y := range ys {
			t.MulAdd(t.sums[i][j], x, y)
		}
	}
}

// finish applies a ReLU or its gradient, if asked, and stores the tile.
func (t tile) finish(c, marks reg.Register, cols int) {
	const rectify = 1 // kernel.Rectified, which lies between the other two
	gate, store := label("gate"), label("store")
	each := func(emit func(sum vec, bits Mem)) {
		for i, row := range t.sums {
			for j, sum := range row {
				emit(sum, Mem{Base: marks, Disp: 8*i + (t.offset+j*t.Bytes)/32})
			}
		}
	}
	zero := t.Zero()
	CMPQ(address("finish"), I32(rectify))
	JL(LabelRef(store))
	JG(LabelRef(gate))
	each(func(sum vec, bits Mem) {
		t.Max(sum, zero, sum) // in this order NaN survives
		t.mark(bits, sum, zero)
	})
	JMP(LabelRef(store))
	Label(gate)
	each(t.gater(zero))
	Label(store)
	for i, row := range t.sums {
		for j, sum := range row {
			t.Store(t.at(c, j).Offset(4*cols*i), sum)
		}
	}
}

// mark stores a bit for each lane of x, set unless it is zero.
func (v isa) mark(bits Mem, x, zero vec) {
	const unequalOrNaN = 4
	if v.wide() {
		k := K()
		VCMPPS(U8(unequalOrNaN), x, zero, k)
		KMOVW(k, bits)
		return
	}
	unequal, r := v.Vec(), GP32()
	VCMPPS(U8(unequalOrNaN), x, zero, unequal)
	VMOVMSKPS(unequal, r)
	MOVB(r.As8L(), bits)
}

// gater returns what clears the lanes of x whose bits are clear.
func (v isa) gater(zero vec) func(x vec, bits Mem) {
	if v.wide() {
		return func(x vec, bits Mem) {
			k := K()
			KMOVW(bits, k)
			VBLENDMPS(x, zero, k, x)
		}
	}
	// With the byte in every byte, shifting lane j by 7 − j brings bit j to its sign.
	packed, shifts := GP64(), v.Vec()
	MOVQ(U64(0x0001020304050607), packed)
	VMOVQ(packed, shifts.AsX())
	VPMOVZXBD(shifts.AsX(), shifts)
	return func(x vec, bits Mem) {
		signs := v.Vec()
		VPBROADCASTB(bits, signs)
		VPSLLVD(shifts, signs, signs)
		VBLENDVPS(signs, x, zero, x)
	}
}

func denseTiles(v isa, cols int, eachStep func()) {
	a, aRow, aStep := base("a"), param("aRow"), param("aStep")
	SHLQ(U8(2), aRow)
	SHLQ(U8(2), aStep)
	heights := []int{6, 4, 3, 2, 1}
	if !v.wide() { // twelve sums at most
		for heights[0]*tileWidth(v, cols) > 12 {
			heights = heights[1:]
		}
	}
	tiles(v, cols, heights, func(t tile) {
		b, depth := base("b"), param("depth")
		thirds := []reg.Register{GP64()} // point at rows 0 and 3
		MOVQ(a, thirds[0])
		if len(t.sums) > 3 {
			thirds = append(thirds, GP64())
			LEAQ(Mem{Base: a, Index: aRow, Scale: 2}, thirds[1])
			ADDQ(aRow, thirds[1])
		}
		step := label("step")
		Label(step)
		t.add(func(row int) Mem {
			if row%3 == 0 {
				return Mem{Base: thirds[row/3]}
			}
			return Mem{Base: thirds[row/3], Index: aRow, Scale: uint8(row % 3)}
		}, b)
		eachStep()
		for _, third := range thirds {
			ADDQ(aStep, third)
		}
		ADDQ(I32(4*cols), b)
		DECQ(depth)
		JNZ(LabelRef(step))
	}, func(height int) {
		down := GP64()
		IMUL3Q(U8(height), aRow, down)
		ADDQ(down, a)
	})
}

// sparseTiles skips the steps at which a tile's column of A is all zeros. Low tiles skip the most, and
// two rows are the fewest that keep both multipliers busy.
func sparseTiles(v isa, transposed bool) {
	a, b, masks := base("a"), base("b"), base("masks")
	aRow := 4 * panel
	if transposed {
		aRow = 4
	}
	tiles(v, panel, []int{2, 1}, func(t tile) {
		mask, k, row := GP64(), GP64(), GP64()
		MOVQ(Mem{Base: masks}, mask)
		for i := 1; i < len(t.sums); i++ {
			ORQ(Mem{Base: masks, Disp: 8 * i}, mask)
		}
		step, done := label("step"), label("done")
		TESTQ(mask, mask)
		JZ(LabelRef(done))
		Label(step)
		TZCNTQ(mask, k)
		RORXQ(U8(64-8), k, row) // times the 256 bytes in a row
		column := Mem{Base: a, Index: k, Scale: 4}
		if transposed {
			MOVQ(row, k)
			column.Scale = 1
		}
		ADDQ(b, row)
		t.add(func(i int) Mem { return column.Offset(i * aRow) }, row)
		BLSRQ(mask, mask)
		JNZ(LabelRef(step))
		Label(done)
	}, func(height int) {
		ADDQ(I32(height*aRow), a)
		ADDQ(I32(8*height), masks)
	})
}
