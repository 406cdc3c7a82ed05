package nn

import (
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// native is the back end that runs on this project's own kernels.
type native struct {
	layers         []*layer
	weights        []*Tensor
	x, dx          *matrix // of the first layer
	rows           int     // in the last Forward
	mixed          bool    // in the last Forward, batch normalisation made each row depend on all the others
	output, hidden []float32
	live           []uint64
	_              parallel.Gap
}

func newNative(a Architecture) *native {
	n := &native{x: &matrix{cols: a.Inputs, stored: a.Inputs}}
	n.dx = &matrix{cols: a.Inputs, stored: pad(a.Inputs)}
	x, dx := n.x, n.dx
	for i := range a.Layers {
		l := newLayer(a, i, x, dx)
		n.layers, n.weights = append(n.layers, l), append(n.weights, l.tensors()...)
		x, dx = &l.y, &l.dy
	}
	return n
}

func (n *native) Tensors() []*Tensor { return n.weights }

func (n *native) last() *layer { return n.layers[len(n.layers)-1] }

// settle computes the gradients that were held back, before what they are made from is overwritten.
func (n *native) settle() {
	for _, l := range n.layers {
		l.weight.settle()
	}
}

func (n *native) Forward(x []float32, training bool) []float32 {
	n.settle()
	n.rows, n.mixed = len(x)/n.x.cols, false
	n.x.reserve(n.rows)
	n.x.load(x)
	for _, l := range n.layers {
		l.forward(n.rows, training)
		n.mixed = n.mixed || training && l.norm != nil
	}
	return n.last().y.view(n.rows, &n.output)
}

func (n *native) Hidden() []float32 { return n.last().x.view(n.rows, &n.hidden) }

func (n *native) Backward(dy, dx []float32, frozen bool) {
	n.settle()
	top := &n.last().dy
	top.reserve(n.rows)
	rows := len(dy) / top.cols
	if n.mixed && rows < n.rows {
		rows = n.rows
		clear(top.data)
	}
	top.load(dy)
	n.live = n.live[:0]
	if frozen && !n.mixed {
		n.markLive(dy, top.cols)
	}
	for i, layer := range slices.Backward(n.layers) {
		layer.live = n.live
		layer.backward(rows, frozen, i > 0 || dx != nil)
	}
	if dx != nil {
		n.dx.store(dx)
	}
}

// markLive notes the rows of dy that are not all zeros. A learner with twin critics asks each about half of them.
func (n *native) markLive(dy []float32, width int) {
	for row := range slices.Chunk(dy, width) {
		var set uint32
		for _, d := range row {
			set |= math.Float32bits(d)
		}
		n.live = append(n.live, -uint64(min(set, 1)))
	}
}
