package nn

import "math"

// batchNorm is y = scale·(x − mean)/√(variance + ε) + shift, column by column.
type batchNorm struct {
	scale, shift   *Tensor
	mean, variance *Tensor   // the running statistics
	standard       matrix    // the last batch, before scale and shift
	inverse        []float32 // its 1/√(variance + ε)
}

func newBatchNorm(name string, shape panels) *batchNorm {
	vector := func(suffix string) *Tensor { return newVector(name+"."+suffix, shape.cols, shape.cols) }
	b := &batchNorm{
		scale: vector("weight"), shift: vector("bias"), mean: vector("running_mean"), variance: vector("running_var"),
		standard: matrix{panels: shape}, inverse: make([]float32, shape.cols),
	}
	b.mean.Grad, b.variance.Grad = nil, nil
	for i := range shape.cols {
		b.scale.Value[i], b.variance.Value[i] = 1, 1
	}
	return b
}

// forward works in place, on panel p.
func (b *batchNorm) forward(y *matrix, p, rows int, training bool) {
	first, width := p*panel, y.width(p)
	mean, variance := b.mean.Value[first:][:width], b.variance.Value[first:][:width]
	if training {
		var batchMean, batchVariance [panel]float32
		moments(y, p, rows, batchMean[:width], batchVariance[:width])
		unbiased := float32(rows) / float32(max(1, rows-1))
		for j := range width {
			mean[j] += BatchNormMomentum * (batchMean[j] - mean[j])
			variance[j] += BatchNormMomentum * (unbiased*batchVariance[j] - variance[j])
		}
		mean, variance = batchMean[:width], batchVariance[:width]
	}
	inverse, scale, shift := b.inverse[first:][:width], b.scale.Value[first:][:width], b.shift.Value[first:][:width]
	for j, v := range variance {
		inverse[j] = float32(1 / math.Sqrt(float64(v)+BatchNormEpsilon))
	}
	for row := range rows {
		x, standard := y.from(p, row)[:width], b.standard.from(p, row)[:width]
		for j := range x {
			standard[j] = (x[j] - mean[j]) * inverse[j]
			x[j] = scale[j]*standard[j] + shift[j]
		}
	}
}

// moments takes zeros, and leaves in them the mean and the variance of each column of panel p.
func moments(m *matrix, p, rows int, mean, variance []float32) {
	share := 1 / float32(rows)
	for row := range rows {
		for j, x := range m.from(p, row)[:len(mean)] {
			mean[j] += share * x
		}
	}
	for row := range rows {
		for j, x := range m.from(p, row)[:len(mean)] {
			variance[j] += share * (x - mean[j]) * (x - mean[j])
		}
	}
}

// backward works in place, on panel p.
func (b *batchNorm) backward(dy *matrix, p, rows int, training, frozen bool) {
	first, width := p*panel, dy.width(p)
	var dScale, dShift [panel]float32
	for row := range rows {
		standard := b.standard.from(p, row)[:width]
		for j, d := range dy.from(p, row)[:width] {
			dScale[j] += d * standard[j]
			dShift[j] += d
		}
	}
	if !frozen {
		for j := range width {
			b.scale.Grad[first+j] += dScale[j]
			b.shift.Grad[first+j] += dShift[j]
		}
	}
	var share float32 // of a row in the statistics
	if training {
		share = 1 / float32(rows)
	}
	inverse, scale := b.inverse[first:][:width], b.scale.Value[first:][:width]
	for row := range rows {
		d, standard := dy.from(p, row)[:width], b.standard.from(p, row)[:width]
		for j := range d {
			d[j] = scale[j] * inverse[j] * (d[j] - share*(dShift[j]+standard[j]*dScale[j]))
		}
	}
}
