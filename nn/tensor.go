package nn

import "github.com/gyrogym/gyrogym/internal/kernel"

// A Part is something with tensors to train or save: a [Network], a [Tensor] or an [Optimizer].
type Part interface{ tensors() []*Tensor }

// A Tensor is a named array of weights, in row-major order.
type Tensor struct {
	Name  string
	Shape []int
	Value []float32
	Grad  []float32 // gradients are added here until an optimiser's step; nil if it is not trained

	layout layout // of Value and Grad, in a native network's matrices
	owner  *wide  // may hold back part of Grad
}

// NewVector returns n zeros that are trained or saved beside a network, such as a policy's log standard deviations.
func NewVector(n int) *Tensor { return newVector("", n, n) }

func newVector(name string, n, room int) *Tensor {
	return &Tensor{
		Name: name, Shape: []int{n}, Value: kernel.Aligned[float32](room), Grad: kernel.Aligned[float32](room),
	}
}

func (t *Tensor) tensors() []*Tensor { return []*Tensor{t} }

func (t *Tensor) size() int {
	size := 1
	for _, n := range t.Shape {
		size *= n
	}
	return size
}

// A layout is how a weight matrix is kept. The zero value is PyTorch's order.
type layout struct {
	panels
	transposed bool // a row for each input, not for each output
}

// get returns the values in PyTorch's order, not to be changed.
func (t *Tensor) get() []float32 {
	if t.layout == (layout{}) {
		return t.Value[:t.size()]
	}
	values := make([]float32, t.size())
	t.eachRun(func(run []float32, at int) { copy(values[at:], run) })
	return values
}

// set takes values in PyTorch's order.
func (t *Tensor) set(values []float32) {
	if t.layout == (layout{}) {
		copy(t.Value, values)
		return
	}
	t.eachRun(func(run []float32, at int) { copy(run, values[at:]) })
}

// eachRun lets visit read or change a matrix's values, in runs that start at a place in PyTorch's order.
func (t *Tensor) eachRun(visit func(run []float32, at int)) {
	m, outputs, inputs := matrix{panels: t.layout.panels, data: t.Value}, t.Shape[0], t.Shape[1]
	if !t.layout.transposed {
		for p := range m.count() {
			for row := range outputs {
				visit(m.from(p, row)[:m.width(p)], row*inputs+p*panel)
			}
		}
		return
	}
	turned := kernel.Aligned[float32](block)
	for p := range m.count() {
		for first := 0; first < inputs; first += panel {
			rows := min(panel, m.rows-first)
			kernel.Transpose(turned, m.from(p, first), rows, m.stride(p))
			for j := range m.width(p) {
				visit(turned[j*rows:][:min(panel, inputs-first)], (p*panel+j)*inputs+first)
			}
			kernel.Transpose(m.from(p, first), turned, m.stride(p), rows)
		}
	}
}
