package kernel

import (
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// Panel is the most columns, and the greatest depth, of a Product. A Panel×Panel block fills a third of the
// first-level cache.
const Panel = 64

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
	ReLU              bool      // negative results become zero

	// Nonzero, a hint, is what [Nonzero] gives for A as it is stored. Steps at which A is zero are then skipped.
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
	skips := p.Nonzero != nil && p.Cols == Panel && p.AStride == Panel
	switch {
	case p.Cols == Panel && p.Ahead[0] != nil:
		second, third := p.ahead(1), p.ahead(2)
		streaming(c, start, a, b, p.Rows, startRow, p.ReLU, p.Depth, aRow, aStep, p.ahead(0), second, third, p.pace())
	case skips && p.Transposed:
		var masks [Panel]uint64
		copy(masks[:], p.Nonzero[:p.Depth])
		transposeBits(&masks)
		sparseTransposed(c, start, a, b, p.Rows, startRow, p.ReLU, masks[:p.Rows])
	case skips && p.Depth == Panel:
		sparse(c, start, a, b, p.Rows, startRow, p.ReLU, p.Nonzero[:p.Rows])
	default:
		dense(c, start, a, b, p.Rows, startRow, p.ReLU, p.Cols, p.Depth, aRow, aStep)
	}
}

func (p *Product) ahead(i int) *float32 {
	if p.Ahead[i] == nil {
		i = 0
	}
	return unsafe.SliceData(p.Ahead[i]) //nolint:gosec // only prefetched
}

// pace is the bytes to fetch at each step, so that the fetching ends with the product.
func (p *Product) pace() int {
	tiles := (p.Rows + 5) / 6
	if level == AVX2 {
		tiles = 2 * ((p.Rows + 2) / 3)
	}
	steps := tiles * p.Depth
	return min(64, (4*Panel*Panel+steps-1)/steps)
}

func densePortable(c, start, a, b []float32, rows, startRow int, relu bool, cols, depth, aRow, aStep int) {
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
	if relu {
		rectifyPortable(c, 0)
	}
}

func streamingPortable(c, start, a, b []float32, rows, startRow int, relu bool, depth, aRow, aStep int, _, _, _ *float32, _ int) {
	densePortable(c, start, a, b, rows, startRow, relu, Panel, depth, aRow, aStep)
}

func sparsePortable(c, start, a, b []float32, rows, startRow int, relu bool, _ []uint64) {
	densePortable(c, start, a, b, rows, startRow, relu, Panel, Panel, Panel, 1)
}

func sparseTransposedPortable(c, start, a, b []float32, rows, startRow int, relu bool, _ []uint64) {
	densePortable(c, start, a, b, rows, startRow, relu, Panel, len(b)/Panel, 1, Panel)
}
