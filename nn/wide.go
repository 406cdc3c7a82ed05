package nn

import "github.com/gyrogym/gyrogym/internal/kernel"

const (
	// rowRun is the most rows in one product, so that they stay in the cache from one block of weights to the next.
	rowRun = 128
	// cachedWeights is the size from which a layer's weights, with their optimiser's state, outgrow the cache.
	cachedWeights = 1 << 16
)

// wide is the usual linear map. Its weights have a row for each input, so that outputs fill the vectors' lanes.
//
// A large one is limited by memory. It fetches each block of weights while it works on the one before, and holds
// its gradient back until the optimiser's step, which uses each block of it before it has left the cache.
type wide struct {
	*layer
	w     *panels
	large bool
	// fewInputs is set in a first layer whose gradient by the inputs is narrow.
	fewInputs bool
	held      bool   // x and dy hold a gradient that is not in Grad
	settled   bool   // Grad holds one
	turned    matrix // dy, with each panel transposed
	// streamed is the optimiser's work on a block of the held gradient.
	streamed *update
}

func newWide(l *layer, first bool) *wide {
	l.weight.layout = layout{panels{rows: pad(l.x.cols), cols: l.Size, stored: pad(l.Size)}, true}
	w := &wide{layer: l, w: &l.weight.layout.panels, large: l.x.cols*l.Size >= cachedWeights}
	if first && l.x.cols <= kernel.Narrow {
		w.fewInputs, l.dx.stored = true, l.x.cols
	}
	if w.large {
		l.weight.owner, w.turned.panels = w, l.y.panels
	}
	return w
}

// at is where the block from panel q of the inputs to panel p of the outputs starts.
func (l *wide) at(q, p int) int { return l.w.offset(p, q*panel) }

// ahead returns what to fetch from data for the block (q, p). The block after a panel's last is the next one's first.
func (l *wide) ahead(data []float32, q, p int) []float32 {
	if !l.large {
		return nil
	}
	return data[min(l.at(q, min(p, l.w.count()-1)), len(data)-1):]
}

func (l *wide) forward(p int) {
	x, weights := l.x, l.weight.Value
	for row := 0; row < l.rows; row += rowRun {
		product := kernel.Product{
			Rows: min(rowRun, l.rows-row), Cols: l.y.stride(p), C: l.y.from(p, row), Start: l.bias.Value[p*panel:],
		}
		for q := range x.count() {
			product.A, product.AStride, product.Nonzero = x.from(q, row), x.stride(q), x.marks(q, row)
			product.B, product.Depth = weights[l.at(q, p):], x.width(q)
			product.Ahead[0] = l.ahead(weights, q+1, p)
			if q == x.count()-1 && l.norm == nil {
				product.Finish, product.Marks = l.y.finish(kernel.Rectified), l.y.marks(p, row)
			}
			product.Run()
			product.Start = nil
		}
	}
}

func (l *wide) addGradients(p int) {
	l.dy.addRows(l.bias.Grad[p*panel:], p, l.rows)
	if !l.held {
		l.addWeightGradients(p)
	}
}

func (l *wide) addWeightGradients(p int) {
	for q := range l.x.count() {
		grad := l.weight.Grad
		l.addBlock(grad[l.at(q, p):], q, p, [3][]float32{l.ahead(grad, q+1, p)})
	}
}

// addBlock adds xᵀ·dy for the block (q, p) to grad.
func (l *wide) addBlock(grad []float32, q, p int, ahead [3][]float32) {
	product := kernel.Product{
		Rows: l.x.width(q), Cols: l.dy.stride(p), C: grad, AStride: l.x.stride(q), Transposed: true, Ahead: ahead,
	}
	for row := 0; row < l.rows; row += panel {
		product.A, product.Nonzero = l.x.from(q, row), l.x.marks(q, row)
		product.B, product.Depth = l.dy.from(p, row), min(panel, l.rows-row)
		product.Run()
		product.Ahead = [3][]float32{}
		if next := (q + 1) % l.x.count(); l.large && row+panel < l.rows { // a batch this large leaves the cache too
			product.Ahead[0], product.Ahead[1] = l.x.from(next, row), l.x.from(next, row+panel)
		}
	}
}

// settle adds to Grad what its layer has held back.
func (t *Tensor) settle() {
	if l := t.owner; l != nil && l.held {
		l.each(l.y.count(), func(l *layer, p int, _ []float32) { l.weight.owner.addWeightGradients(p) })
		l.held, l.settled = false, true
	}
}

// step updates the weights of a large layer.
func (l *wide) step(u *update) {
	if l.settled {
		l.weight.settle()
	}
	l.streamed = u
	l.each(l.y.count(), func(l *layer, p int, scratch []float32) { l.weight.owner.stepPanel(p, scratch) })
	l.held, l.settled = false, false
}

func (l *wide) stepPanel(p int, scratch []float32) {
	u := l.streamed
	if !l.held {
		u.apply(l.at(0, p), l.weight.Grad[l.at(0, p):][:l.w.rows*l.w.stride(p)])
		return
	}
	clear(scratch) // each apply clears it again
	for q := range l.x.count() {
		var ahead [3][]float32
		for i, data := range [][]float32{l.weight.Value, u.mean, u.square} {
			if data != nil {
				ahead[i] = l.ahead(data, q, p)
			}
		}
		l.addBlock(scratch, q, p, ahead)
		u.apply(l.at(q, p), scratch[:l.x.width(q)*l.w.stride(p)])
	}
}
