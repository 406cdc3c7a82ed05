package nn

import (
	"math"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// batchNorm is y = scale·(x − mean)/√(variance + ε) + shift, column by column.
type batchNorm struct {
	scale, shift   *Tensor
	mean, variance *Tensor   // the running statistics
	centred        matrix    // the last batch, less the mean
	inverse        []float32 // its 1/√(variance + ε)
}

func newBatchNorm(name string, shape panels) *batchNorm {
	vector := func(suffix string) *Tensor { return newVector(name+"."+suffix, shape.cols, shape.stored) }
	b := &batchNorm{
		scale: vector("weight"), shift: vector("bias"), mean: vector("running_mean"), variance: vector("running_var"),
		centred: matrix{panels: shape}, inverse: make([]float32, shape.cols),
	}
	b.mean.Grad, b.variance.Grad = nil, nil
	for i := range shape.cols {
		b.scale.Value[i], b.variance.Value[i] = 1, 1
	}
	return b
}

// forward works in place, on panel p.
func (b *batchNorm) forward(y *matrix, p, rows int, training bool) {
	first, width, stride := p*panel, y.width(p), y.stride(p)
	x, centred := y.top(p, rows), b.centred.top(p, rows)
	mean, variance := b.mean.Value[first:][:width], b.variance.Value[first:][:width]
	var sums, squares, offset, gain [panel]float32
	if training {
		y.addRows(sums[:], p, rows)
	}
	for j := range width {
		offset[j] = -mean[j]
		if training {
			offset[j] = -sums[j] / float32(rows)
		}
	}
	kernel.Combine(centred, x, x, ones[:stride], zeros, offset[:])
	if training {
		kernel.ColumnDots(squares[:stride], centred, centred)
	}
	for j, v := range variance {
		if training {
			v = squares[j] / float32(rows)
			mean[j] += BatchNormMomentum * (-offset[j] - mean[j])
			variance[j] += BatchNormMomentum * (squares[j]/float32(max(1, rows-1)) - variance[j])
		}
		b.inverse[first+j] = float32(1 / math.Sqrt(float64(v)+BatchNormEpsilon))
		gain[j] = b.scale.Value[first+j] * b.inverse[first+j]
	}
	kernel.Combine(x, centred, centred, gain[:stride], zeros, b.shift.Value[first:])
}

// backward works in place, on panel p.
func (b *batchNorm) backward(dy *matrix, p, rows int, training, frozen bool) {
	first, stride := p*panel, dy.stride(p)
	d, centred := dy.top(p, rows), b.centred.top(p, rows)
	var dots, dShift, gain, slope, offset [panel]float32
	kernel.ColumnDots(dots[:stride], d, centred)
	dy.addRows(dShift[:], p, rows)
	var share float32 // of a row in the statistics
	if training {
		share = 1 / float32(rows)
	}
	for j, inverse := range b.inverse[first:][:dy.width(p)] {
		dScale := dots[j] * inverse
		if !frozen {
			b.scale.Grad[first+j] += dScale
			b.shift.Grad[first+j] += dShift[j]
		}
		gain[j] = b.scale.Value[first+j] * inverse
		slope[j], offset[j] = -share*gain[j]*dScale*inverse, -share*gain[j]*dShift[j]
	}
	kernel.Combine(d, d, centred, gain[:stride], slope[:], offset[:])
}
