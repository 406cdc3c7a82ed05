package nn

import "github.com/gyrogym/gyrogym/internal/kernel"

// narrowSize is the most outputs that a narrow map has.
const narrowSize = 8

// narrow is the linear map of a last layer with too few outputs to fill a vector, such as a value or a few
// actions. Its weights have a row for each output, so that inputs fill the lanes.
type narrow struct {
	*layer
	w    *panels
	sums []float32 // one output of a run of rows
}

func newNarrow(l *layer) *narrow {
	l.x.stored, l.y.stored = pad(l.x.cols), l.Size
	l.weight.layout.panels = panels{rows: l.Size, cols: l.x.cols, stored: l.x.stored}
	return &narrow{l, &l.weight.layout.panels, kernel.Aligned[float32](rowRun)}
}

func (l *narrow) forward(int) {
	for row := 0; row < l.rows; row += rowRun {
		rows := min(rowRun, l.rows-row)
		sums := l.sums[:pad(rows)]
		for j, bias := range l.bias.Value[:l.Size] {
			clear(sums)
			for q := range l.x.count() {
				kernel.Dots(sums, l.x.from(q, row), l.weight.Value[l.w.offset(q, j):][:l.w.stride(q)])
			}
			setColumn(l.y.from(0, row)[j:], l.Size, sums[:rows], bias)
		}
	}
}

//go:noinline
func setColumn(dst []float32, stride int, sums []float32, bias float32) { // inlined, its counters would be spilled
	at := 0
	for _, sum := range sums {
		dst[at] = sum + bias
		at += stride
	}
}

func (l *narrow) addGradients(int) {
	dy, size := l.dy.top(0, l.rows), l.Size
	for j := range size {
		var sum float32
		for i := j; i < len(dy); i += size {
			sum += dy[i]
		}
		l.bias.Grad[j] += sum
	}
	product := kernel.Product{Rows: l.Size, AStride: l.Size, Transposed: true}
	for q := range l.x.count() {
		product.Cols, product.C = l.x.stride(q), l.weight.Grad[l.w.offset(q, 0):]
		for row := 0; row < l.rows; row += panel {
			product.A, product.B, product.Depth = l.dy.from(0, row), l.x.from(q, row), min(panel, l.rows-row)
			product.Run()
		}
	}
}

func (l *narrow) inputGradient(q int, _ []float32) {
	product := kernel.Product{
		Cols: l.dx.stride(q), Depth: l.Size, AStride: l.Size, B: l.weight.Value[l.w.offset(q, 0):], Start: zeros,
		Finish: l.x.finish(kernel.Gated),
	}
	for row := 0; row < l.rows; row += rowRun {
		product.Rows, product.C, product.A = min(rowRun, l.rows-row), l.dx.from(q, row), l.dy.from(0, row)
		product.Marks = l.x.marks(q, row)
		product.Run()
	}
}
