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

func (l *narrow) forward(int) bool {
	size := l.Size
	for row := 0; row < l.rows; row += rowRun {
		rows, y := min(rowRun, l.rows-row), l.y.from(0, row)
		sums := l.sums[:pad(rows)]
		for j, bias := range l.bias.Value[:size] {
			clear(sums)
			for q := range l.x.count() {
				kernel.Dots(sums, l.x.from(q, row), l.weight.Value[l.w.offset(q, j):][:l.w.stride(q)])
			}
			for i, sum := range sums[:rows] {
				y[i*size+j] = sum + bias
			}
		}
	}
	return false
}

func (l *narrow) addGradients(int) {
	dy := l.dy.top(0, l.rows)
	for j := range l.Size {
		var sum float32
		for i := j; i < len(dy); i += l.Size {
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
	}
	for row := 0; row < l.rows; row += rowRun {
		product.Rows, product.C, product.A = min(rowRun, l.rows-row), l.dx.from(q, row), l.dy.from(0, row)
		product.Run()
	}
}
