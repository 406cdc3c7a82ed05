package nn

import "github.com/gyrogym/gyrogym/internal/kernel"

// inputGradient is dy·Wᵀ, which needs one of the two transposed unless the inputs are few.
func (l *wide) inputGradient() {
	switch {
	case l.fewInputs:
		l.project(l.dx, &l.dy, zeros)
	case l.large && l.rows <= panel && !l.dy.sparse:
		l.turned.reserve(panel)
		for p := range l.dy.count() {
			kernel.Transpose(l.turned.from(p, 0), l.dy.from(p, 0), pad(l.rows), l.dy.stride(p))
		}
		l.each(l.x.count(), func(l *layer, q int, scratch []float32) { l.linear.(*wide).byTurnedBatch(q, scratch) })
	default:
		l.markGradient()
		l.each(l.x.count(), func(l *layer, q int, scratch []float32) { l.linear.(*wide).byTurnedWeights(q, scratch) })
	}
}

// markGradient marks a sparse dy: it is zero wherever y is, and in the rows that are not live.
func (l *wide) markGradient() {
	for p := 0; p < l.dy.count() && l.dy.sparse; p++ {
		marks := l.dy.marks(p, 0)[:l.rows]
		copy(marks, l.y.marks(p, 0))
		for row, live := range l.live {
			marks[row] &= live
		}
	}
}

// nextInRow returns the weights to fetch while panel p of dy is taken to panel q of dx.
func (l *wide) nextInRow(q, p int) []float32 {
	if p == l.dy.count()-1 {
		return l.ahead(l.weight.Value, q+1, 0)
	}
	return l.ahead(l.weight.Value, q, p+1)
}

func (l *wide) byTurnedWeights(q int, scratch []float32) {
	product := kernel.Product{Cols: l.dx.stride(q), B: scratch, Start: zeros}
	for p := range l.dy.count() {
		kernel.Transpose(scratch, l.weight.Value[l.at(q, p):], product.Cols, l.dy.stride(p))
		product.AStride, product.Depth, product.Ahead[0] = l.dy.stride(p), l.dy.width(p), l.nextInRow(q, p)
		if p == l.dy.count()-1 {
			product.Finish = l.x.finish(kernel.Gated)
		}
		for row := 0; row < l.rows; row += rowRun {
			product.Rows, product.C, product.A = min(rowRun, l.rows-row), l.dx.from(q, row), l.dy.from(p, row)
			product.Marks, product.Nonzero = l.x.marks(q, row), l.dy.marks(p, row)
			product.Run()
		}
		product.Start = nil
	}
}

// byTurnedBatch takes the transpose of W·dyᵀ.
func (l *wide) byTurnedBatch(q int, scratch []float32) {
	product := kernel.Product{Rows: l.dx.stride(q), Cols: pad(l.rows), C: scratch, Start: zeros}
	for p := range l.dy.count() {
		product.A, product.AStride, product.Ahead[0] = l.weight.Value[l.at(q, p):], l.dy.stride(p), l.nextInRow(q, p)
		product.B, product.Depth = l.turned.from(p, 0), l.dy.width(p)
		product.Run()
		product.Start = nil
	}
	kernel.Transpose(l.dx.from(q, 0), scratch, product.Rows, product.Cols)
	if l.x.sparse {
		l.dx.finishPanel(kernel.Gated, l.x, q, l.rows)
	}
}
