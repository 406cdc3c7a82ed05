//go:build torch

package torch

import (
	"runtime"
	"slices"
	"unsafe"

	lib "github.com/sugarme/gotch/libtch"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gyrogym/gyrogym/nn"
)

func init() { nn.ProvideTorch(newModule) }

// alwaysMirror lets tests take, on the processor, the path that other devices take.
var alwaysMirror bool

// A module runs a chain of layers, or a user's module, under autograd.
type module struct {
	inputs, outputs int
	// apply returns the outputs, and what entered the last layer.
	apply     func(x handle, training bool) (y, hidden handle)
	variables []variable
	tensors   []*nn.Tensor

	pass, brief      *scope // own the last Forward's tensors, and those of the call under way
	x, y, hidden     handle
	output, features []float32
	buffer           []float32
}

// A variable is a weight or a running statistic. On the processor, its Value is libtorch's own memory.
// On another device it is a mirror, which is sent over before each Forward.
type variable struct {
	*nn.Tensor
	handle   handle
	shape    []int64
	mirrored bool
}

func newModule(s nn.Settings, a nn.Architecture) (nn.Module, error) {
	defer enter()()
	device, err := parseDevice(s.Device)
	if err != nil {
		return nil, err
	}
	m := &module{inputs: a.Inputs, outputs: a.Outputs(), pass: &scope{device: device}, brief: &scope{device: device}}
	runtime.AddCleanup(m, (*scope).free, m.pass)
	defer m.brief.free()
	if s.Network == "" {
		m.buildLayers(a)
	} else if err := m.buildCustom(s.Network, a); err != nil {
		return nil, err
	}
	return m, nil
}

// adopt shares a tensor with package nn, and returns a handle that lasts as long as the module.
func (m *module) adopt(name string, h handle) handle {
	v := variable{Tensor: &nn.Tensor{Name: name}, handle: lib.AtShallowClone(h), shape: shapeOf(h)}
	size := 1
	for _, n := range v.shape {
		v.Shape, size = append(v.Shape, int(n)), size*int(n)
	}
	v.mirrored = alwaysMirror || m.pass.device.IsCuda() || !lib.AtIsContiguous(h)
	if v.mirrored {
		v.Value = make([]float32, size)
		download(v.Value, h)
	} else {
		v.Value = unsafe.Slice((*float32)(lib.AtDataPtr(h)), size)
	}
	if lib.AtRequiresGrad(h) {
		v.Grad = make([]float32, size)
	}
	runtime.AddCleanup(v.Tensor, lib.AtFree, v.handle) // an optimiser may outlive the module
	m.variables, m.tensors = append(m.variables, v), append(m.tensors, v.Tensor)
	return v.handle
}

func (m *module) Tensors() []*nn.Tensor { return m.tensors }

func (m *module) Forward(x []float32, training bool) []float32 {
	defer enter()()
	m.pass.free()
	m.sendMirrors()
	rows := len(x) / m.inputs
	m.x = m.pass.track(m.pass.upload(x, int64(rows), int64(m.inputs)))
	m.y, m.hidden = m.apply(m.x, training)
	for _, v := range m.variables {
		if training && v.mirrored && v.Grad == nil {
			download(v.Value, v.handle)
		}
	}
	download(resize(&m.output, rows*m.outputs), m.y)
	return m.output
}

func (m *module) sendMirrors() {
	defer lib.AtGradSetEnabled(lib.AtGradSetEnabled(0))
	for _, v := range m.variables {
		if v.mirrored {
			lib.AtCopy_(v.handle, m.brief.upload(v.Value, v.shape...))
			check()
			m.brief.free()
		}
	}
}

func (m *module) Hidden() []float32 {
	defer enter()()
	shape := shapeOf(m.hidden)
	download(resize(&m.features, int(shape[0]*shape[1])), m.hidden)
	return m.features
}

func (m *module) Backward(dy, dx []float32, frozen bool) {
	defer enter()()
	defer m.brief.free()
	var by []handle
	var into [][]float32
	if dx != nil {
		clear(dx)
		by, into = append(by, m.x), append(into, dx)
	}
	for _, v := range m.variables {
		if v.Grad != nil && !frozen {
			by, into = append(by, v.handle), append(into, v.Grad)
		}
	}
	if by == nil {
		return
	}
	// Autograd starts from ones, so the gradient of y·dy is the one that is wanted.
	padded := resize(&m.buffer, len(m.output))
	clear(padded[copy(padded, dy):])
	weights := m.brief.upload(padded, int64(len(padded)/m.outputs), int64(m.outputs))
	loss := m.brief.do(func(y *handle) { lib.AtgMul(y, m.y, weights) })
	gradients := make([]handle, len(by))
	const keepGraph = 1
	lib.AtRunBackward(&loss, 1, &by[0], len(by), &gradients[0], keepGraph, 0)
	for i, gradient := range gradients {
		if lib.AtDefined(m.brief.own(gradient)) { // a user's module may leave a weight unused
			download(resize(&m.buffer, len(into[i])), gradient)
			blas32.Implementation().Saxpy(len(m.buffer), 1, m.buffer, 1, into[i], 1)
		}
	}
}

func resize(buffer *[]float32, n int) []float32 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}
