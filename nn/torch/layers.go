//go:build torch

package torch

import (
	"slices"

	lib "github.com/sugarme/gotch/libtch"

	"github.com/gyrogym/gyrogym/nn"
)

type layer struct {
	nn.Layer
	weight, bias                 handle
	scale, shift, mean, variance handle
}

// buildLayers makes the module compute the architecture itself.
func (m *module) buildLayers(a nn.Architecture) {
	filled := func(value float32, rows, cols int) handle {
		shape := []int64{int64(rows)}
		if cols > 0 {
			shape = append(shape, int64(cols))
		}
		return m.brief.upload(slices.Repeat([]float32{value}, rows*max(1, cols)), shape...)
	}
	layers, inputs := make([]layer, len(a.Layers)), a.Inputs
	for i := range layers {
		l := &layers[i]
		linear, norm := a.Names(i)
		l.Layer = a.Layers[i]
		l.weight = m.adopt(linear+".weight", m.brief.track(filled(0, l.Size, inputs)))
		l.bias = m.adopt(linear+".bias", m.brief.track(filled(0, l.Size, 0)))
		if l.BatchNorm {
			l.scale = m.adopt(norm+".weight", m.brief.track(filled(1, l.Size, 0)))
			l.shift = m.adopt(norm+".bias", m.brief.track(filled(0, l.Size, 0)))
			l.mean = m.adopt(norm+".running_mean", filled(0, l.Size, 0))
			l.variance = m.adopt(norm+".running_var", filled(1, l.Size, 0))
		}
		inputs = l.Size
	}
	pass := m.pass
	m.apply = func(x handle, training bool) (y, hidden handle) {
		for i := range layers {
			hidden, x = x, layers[i].apply(pass, x, training)
		}
		return x, hidden
	}
}

func (l *layer) apply(s *scope, x handle, training bool) handle {
	then := func(operation func(y *handle)) { x = s.do(operation) }
	then(func(y *handle) { lib.AtgLinear(y, x, l.weight, l.bias) })
	if l.BatchNorm {
		var mode int32
		if training {
			mode = 1
		}
		then(func(y *handle) {
			lib.AtgBatchNorm(y, x, l.scale, l.shift, l.mean, l.variance, mode,
				nn.BatchNormMomentum, nn.BatchNormEpsilon, 1)
		})
	}
	switch l.Activation {
	case nn.Identity:
	case nn.ReLU:
		then(func(y *handle) { lib.AtgRelu(y, x) })
	case nn.LeakyReLU: // gotch's own has a fixed slope
		slope := s.upload([]float32{nn.LeakySlope}, 1)
		then(func(y *handle) { lib.AtgPrelu(y, x, slope) })
	case nn.Tanh:
		then(func(y *handle) { lib.AtgTanh(y, x) })
	}
	return x
}
