package nn

import "github.com/gyrogym/gyrogym/internal/kernel"

// narrow is the linear map of a last layer with too few outputs to fill a vector, such as a value or a few
// actions. Its weights have a row for each output, so that inputs fill the lanes.
type narrow struct {
	*layer
	w *panels
}

func newNarrow(l *layer) *narrow {
	l.x.stored, l.y.stored = pad(l.x.cols), l.Size
	l.weight.layout.panels = panels{rows: l.Size, cols: l.x.cols, stored: l.x.stored}
	return &narrow{l, &l.weight.layout.panels}
}

func (l *narrow) forward(int) { l.project(&l.y, l.x, l.bias.Value) }

// project sets column j of the narrow dst to start[j] plus the product of src with row j of the weights as stored.
func (l *layer) project(dst, src *matrix, start []float32) {
	var room [kernel.Pad * kernel.Narrow]float32
	starts, w := room[:kernel.Pad*dst.cols], &l.weight.layout.panels
	for j, x := range start[:dst.cols] {
		for at := j; at < len(starts); at += dst.cols {
			starts[at] = x
		}
	}
	for q := range src.count() {
		weights := l.weight.Value[w.offset(q, 0):][:dst.cols*w.stride(q)]
		kernel.Dots(dst.top(0, pad(l.rows)), starts, src.from(q, 0), weights, dst.cols)
		starts = nil
	}
}

func sumColumn(x []float32, stride int) float32 {
	var even, odd float32 // two chains of additions run at once
	i := 0
	for ; i+stride < len(x); i += 2 * stride {
		even, odd = even+x[i], odd+x[i+stride]
	}
	if i < len(x) {
		even += x[i]
	}
	return even + odd
}

func (l *narrow) addGradients(int) {
	for j := range l.Size {
		l.bias.Grad[j] += sumColumn(l.dy.top(0, l.rows)[j:], l.Size)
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

func (l *narrow) inputGradient() {
	for q := range l.x.count() {
		l.inputPanel(q)
	}
}

func (l *narrow) inputPanel(q int) {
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
