package sac

import (
	"math"
	"math/rand/v2"
)

// A row of the actor's output is the means μ and then the logarithms of the deviations σ, which are clamped.
// An action is tanh(μ + σ·z), with z standard normal.
const minLogStd, maxLogStd = -10, 2

func median(action, output []float32) {
	for j := range action {
		action[j] = float32(math.Tanh(float64(output[j])))
	}
}

// draws are a batch of sampled actions, with what their gradient needs.
type draws struct {
	dim               int
	actions, logProbs []float32
	offsets           []float32 // σ·z
	clamped           []bool
}

func newDraws(rows, dim int) draws {
	n := rows * dim
	return draws{dim, make([]float32, n), make([]float32, rows), make([]float32, n), make([]bool, n)}
}

func (d *draws) sample(outputs []float32, rng *rand.Rand) {
	logRoot2Pi := math.Log(2*math.Pi) / 2
	for i := range d.logProbs {
		output, logProb := outputs[2*i*d.dim:], 0.0
		for j := range d.dim {
			at, z := i*d.dim+j, rng.NormFloat64()
			logStd := min(max(output[d.dim+j], minLogStd), maxLogStd)
			offset := z * math.Exp(float64(logStd))
			// With e = exp(−2|u|), tanh |u| = (1 − e)/(1 + e), and its slope 4e/(1 + e)² never rounds to zero.
			u := float64(output[j]) + offset
			e := math.Exp(-2 * math.Abs(u))
			logSlope := 2 * (math.Ln2 - math.Abs(u) - math.Log(1+e))
			d.actions[at] = float32(math.Copysign((1-e)/(1+e), u))
			d.offsets[at], d.clamped[at] = float32(offset), logStd != output[d.dim+j]
			logProb -= z*z/2 + float64(logStd) + logRoot2Pi + logSlope
		}
		d.logProbs[i] = float32(logProb)
	}
}

// gradient writes that of Σ dActions·actions + byLogProb·Σ logProbs by the outputs, at fixed z.
func (d *draws) gradient(dOutputs, dActions []float32, byLogProb float32) {
	for i := range d.logProbs {
		dOutput := dOutputs[2*i*d.dim:]
		for j := range d.dim {
			at := i*d.dim + j
			action := d.actions[at]
			dU := dActions[at]*(1-action*action) + 2*byLogProb*action
			dOutput[j], dOutput[d.dim+j] = dU, dU*d.offsets[at]-byLogProb
			if d.clamped[at] {
				dOutput[d.dim+j] = 0
			}
		}
	}
}
