package nn

import (
	"slices"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A layer is one Layer of a native network. It works panel by panel, and no two panels write to the same
// place, so the results do not depend on how they are shared among the cores.
type layer struct {
	Layer
	linear       linear
	norm         *batchNorm
	weight, bias *Tensor
	x, dx        *matrix // the layer before's y and dy
	y, dy        matrix
	scratch      [][]float32 // a block for each worker

	// Of the pass under way.
	rows             int
	training, frozen bool
	live             []uint64 // if known, all bits for each row of dy that may hold a gradient, and none for the others
	_                parallel.Gap
}

// A linear is the map W·x + b.
type linear interface {
	// forward writes a panel of y, with the ReLU applied if y is sparse and no normalisation comes between.
	forward(p int)
	// addGradients takes a panel of dy to the gradients of W and b.
	addGradients(p int)
	// inputGradient writes all of dx, taken back through the ReLU if x is sparse.
	inputGradient()
}

// Constant rows for products: to start from zero, and to sum columns.
var zeros, ones = make([]float32, panel), slices.Repeat([]float32{1}, panel)

func newLayer(a Architecture, i int, x, dx *matrix) *layer {
	l := &layer{Layer: a.Layers[i], x: x, dx: dx, scratch: [][]float32{kernel.Aligned[float32](block)}}
	name, normName := a.Names(i)
	l.y.panels = panels{cols: l.Size, stored: pad(l.Size)}
	l.weight = &Tensor{Name: name + ".weight", Shape: []int{l.Size, x.cols}}
	l.bias = newVector(name+".bias", l.Size, pad(l.Size))
	if last := i == len(a.Layers)-1; last && l.Size <= kernel.Narrow && !l.BatchNorm {
		l.linear = newNarrow(l)
	} else {
		l.linear = newWide(l, i == 0)
		l.y.sparse = l.Activation == ReLU && !last
	}
	room := l.weight.layout.rows * l.weight.layout.stored
	l.weight.Value, l.weight.Grad = kernel.Aligned[float32](room), kernel.Aligned[float32](room)
	l.dy.panels, l.dy.sparse = l.y.panels, l.y.sparse && !l.BatchNorm
	if l.BatchNorm {
		l.norm = newBatchNorm(normName, l.y.panels)
	}
	return l
}

func (l *layer) tensors() []*Tensor {
	if l.norm == nil {
		return []*Tensor{l.weight, l.bias}
	}
	return []*Tensor{l.weight, l.bias, l.norm.scale, l.norm.shift, l.norm.mean, l.norm.variance}
}

// sharedWork is the number of multiply-adds, about 100 µs of them, from which a second core pays for waking it.
const sharedWork = 1 << 23

// each calls job for the panels below count, on all cores if the layer has work enough.
func (l *layer) each(count int, job func(l *layer, p int, scratch []float32)) {
	if max(l.rows, kernel.Pad)*len(l.weight.Value) >= sharedWork {
		for len(l.scratch) < parallel.Workers() {
			l.scratch = append(l.scratch, kernel.Aligned[float32](block))
		}
		parallel.For(count, func(worker, p int) { job(l, p, l.scratch[worker]) })
		return
	}
	for p := range count {
		job(l, p, l.scratch[0])
	}
}

func (l *layer) forward(rows int, training bool) {
	l.rows, l.training = rows, training
	l.y.reserve(rows)
	if l.norm != nil {
		l.norm.centred.reserve(rows)
	}
	l.each(l.y.count(), (*layer).forwardPanel)
}

func (l *layer) forwardPanel(p int, _ []float32) {
	l.linear.forward(p)
	if l.norm != nil {
		l.norm.forward(&l.y, p, l.rows, l.training)
	}
	switch y := l.y.top(p, l.rows); {
	case l.y.sparse && l.norm != nil:
		l.y.finishPanel(kernel.Rectified, &l.y, p, l.rows)
	case l.y.sparse, l.Activation == Identity:
	case l.Activation == Tanh:
		kernel.Tanh(y)
	default:
		kernel.Rectify(y, l.slope())
	}
}

func (l *layer) slope() float32 {
	if l.Activation == LeakyReLU {
		return LeakySlope
	}
	return 0
}

// backward leaves in dy the gradient by W·x + b.
func (l *layer) backward(rows int, frozen, wantsInput bool) {
	l.rows, l.frozen = rows, frozen
	if w := l.weight.owner; w != nil {
		w.held = !frozen
	}
	l.each(l.y.count(), (*layer).backwardPanel)
	if wantsInput {
		l.dx.reserve(l.x.rows)
		l.linear.inputGradient()
	}
}

func (l *layer) backwardPanel(p int, _ []float32) {
	switch dy, y := l.dy.top(p, l.rows), l.y.top(p, l.rows); {
	case l.y.sparse, l.Activation == Identity:
	case l.Activation == Tanh:
		kernel.TanhGradient(dy, y)
	default:
		kernel.RectifyGradient(dy, y, l.slope())
	}
	if l.norm != nil {
		l.norm.backward(&l.dy, p, l.rows, l.training, l.frozen)
	}
	if !l.frozen {
		l.linear.addGradients(p)
	}
}
