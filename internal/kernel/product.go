package kernel

import (
	"math"
	"math/bits"
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// Panel is the most columns, and the greatest depth, of a Product. A Panel×Panel block fills a third of the
// first-level cache.
const Panel = 64

// A Finish is what happens to a Product's sums before they are stored.
type Finish int

// The finishes.
const (
	Plain     Finish = iota
	Rectified        // a ReLU: negative sums become zero, and Marks is set to show the others
	Gated            // its gradient: the sums that Marks does not show become zero
)

// A Product is C = Start + A·B on one block. Each number of C is summed in order of depth, so it is the same
// whatever the other rows are, and whichever hints are given.
type Product struct {
	Rows, Cols, Depth int       // Cols is a multiple of Pad
	C                 []float32 // Rows×Cols
	B                 []float32 // Depth×Cols
	A                 []float32 // Rows×Depth, or Depth×Rows if Transposed
	AStride           int       // between the rows of A as it is stored
	Transposed        bool
	Start             []float32 // one row for all; nil for C itself
	Finish            Finish
	Marks             []uint64 // for Finish: a bit for each number of C, a word for each row

	// Nonzero, a hint, marks at least the numbers of A, as it is stored, that are not zero. The rest may be skipped.
	Nonzero []uint64
	// Ahead, a hint, is up to three Panel×Panel blocks to fetch from memory meanwhile, for the next Product.
	Ahead [3][]float32
}

// Run computes the product.
func (p *Product) Run() {
	mustBePadded(p.Cols)
	if p.Rows < 1 || p.Depth < 1 || p.Depth > Panel || p.Cols < Pad || p.Cols > Panel || p.AStride < 0 {
		panic("kernel: a product's size is out of range")
	}
	aRow, aStep := p.AStride, 1
	if p.Transposed {
		aRow, aStep = 1, p.AStride
	}
	a, b, c := p.A[:(p.Rows-1)*aRow+(p.Depth-1)*aStep+1], p.B[:p.Depth*p.Cols], p.C[:p.Rows*p.Cols]
	start, startRow := c, p.Cols
	if p.Start != nil {
		start, startRow = p.Start[:p.Cols], 0
	}
	var marks []uint64
	if p.Finish != Plain {
		marks = p.Marks[:p.Rows]
	}
	skips := p.Nonzero != nil && p.Cols == Panel && p.AStride == Panel && worthSkipping(p.Nonzero)
	switch {
	case skips && p.Transposed:
		var masks [Panel]uint64
		copy(masks[:], p.Nonzero[:p.Depth])
		transposeBits(&masks)
		sparseTransposed(c, start, a, b, marks, p.Rows, startRow, int(p.Finish), masks[:p.Rows],
			p.ahead(0), p.ahead(1), p.ahead(2), p.linesPerRow())
	case skips && p.Depth == Panel:
		sparse(c, start, a, b, marks, p.Rows, startRow, int(p.Finish), p.Nonzero[:p.Rows],
			p.ahead(0), p.ahead(1), p.ahead(2), p.linesPerRow())
	case p.Cols == Panel && p.Ahead[0] != nil:
		streaming(c, start, a, b, marks, p.Rows, startRow, int(p.Finish), p.Depth, aRow, aStep,
			p.ahead(0), p.ahead(1), p.ahead(2), p.pace())
	default:
		dense(c, start, a, b, marks, p.Rows, startRow, int(p.Finish), p.Cols, p.Depth, aRow, aStep)
	}
}

// worthSkipping judges by two rows, since a tile can skip only the zeros that its rows share.
func worthSkipping(masks []uint64) bool {
	const most = 58
	return bits.OnesCount64(masks[0]|masks[min(1, len(masks)-1)]) <= most
}

func (p *Product) ahead(i int) *float32 {
	if p.Ahead[i] == nil {
		i = 0
	}
	return unsafe.SliceData(p.Ahead[i])
}

// pace is the bytes to fetch at each step, so that the fetching ends with the product.
func (p *Product) pace() int {
	tiles := (p.Rows + 5) / 6
	switch level {
	case AVX2:
		tiles = 2 * ((p.Rows + 2) / 3)
	case NEON:
		tiles *= 4
	}
	steps := tiles * p.Depth
	return min(64, (4*Panel*Panel+steps-1)/steps)
}

// linesPerRow is the pace of a product that skips, whose steps are not known beforehand.
func (p *Product) linesPerRow() int {
	const lines, most = 4 * Panel * Panel / 64, 8
	if p.Ahead[0] == nil {
		return 0
	}
	return min(most, (lines+p.Rows-1)/p.Rows)
}

func densePortable(c, start, a, b []float32, marks []uint64, rows, startRow, finish, cols, depth, aRow, aStep int) {
	if startRow == 0 {
		for i := range rows {
			copy(c[i*cols:], start)
		}
	}
	order, stride := blas.NoTrans, aRow
	if aStep != 1 || aRow < depth {
		order, stride = blas.Trans, aStep
	}
	gonum.Implementation{}.Sgemm(order, blas.NoTrans, rows, cols, depth, 1, a, stride, b, cols, 1, c, cols)
	for i := range marks {
		if row := c[i*cols:][:cols]; Finish(finish) == Rectified {
			marks[i] = rectifyAndMark(row)
		} else {
			gate(row, marks[i])
		}
	}
}

// rectifyAndMark and gate work on bits, since a branch would be mispredicted half of the time.
func rectifyAndMark(row []float32) (marks uint64) {
	for j, x := range row {
		marks |= (1 - bit(x <= 0)) << j
	}
	gate(row, marks)
	return marks
}

func gate(row []float32, marks uint64) {
	for j, x := range row {
		row[j] = math.Float32frombits(math.Float32bits(x) & -uint32(marks&1))
		marks >>= 1
	}
}

func streamingPortable(
	c, start, a, b []float32, marks []uint64, rows, startRow, finish, depth, aRow, aStep int,
	_, _, _ *float32, _ int,
) {
	densePortable(c, start, a, b, marks, rows, startRow, finish, Panel, depth, aRow, aStep)
}

func sparsePortable(
	c, start, a, b []float32, marks []uint64, rows, startRow, finish int, _ []uint64, _, _, _ *float32, _ int,
) {
	densePortable(c, start, a, b, marks, rows, startRow, finish, Panel, Panel, Panel, 1)
}

func sparseTransposedPortable(
	c, start, a, b []float32, marks []uint64, rows, startRow, finish int, _ []uint64, _, _, _ *float32, _ int,
) {
	densePortable(c, start, a, b, marks, rows, startRow, finish, Panel, len(b)/Panel, 1, Panel)
}
