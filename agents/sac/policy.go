package sac

import (
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents/internal/quick"
	"github.com/gyrogym/gyrogym/internal/kernel"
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
	noise, offsets    []float32 // z, and σ·z
	clamped           []bool
}

func newDraws(rows, dim int) draws {
	n := rows * dim
	return draws{
		dim: dim, actions: make([]float32, n), logProbs: make([]float32, rows),
		noise: make([]float32, n), offsets: make([]float32, n), clamped: make([]bool, n),
	}
}

func (d *draws) drawNoise(rng *rand.Rand) {
	for i := range d.noise {
		d.noise[i] = float32(rng.NormFloat64())
	}
}

// sample makes actions of the actor's outputs and the noise.
func (d *draws) sample(outputs []float32) {
	const logRoot2Pi = 0.9189385332046727
	dim := d.dim
	// The logarithm of the slope of tanh u is 2·ln(1 + |tanh u|) − 2|u|, which is finite even where tanh rounds to 1.
	for i := range d.logProbs {
		output, logProb := outputs[2*i*dim:], float32(0)
		for j := range dim {
			at, logStd := i*dim+j, output[dim+j]
			d.clamped[at] = logStd < minLogStd || logStd > maxLogStd
			if d.clamped[at] {
				logStd = min(max(logStd, minLogStd), maxLogStd)
			}
			z := d.noise[at]
			d.offsets[at] = z * float32(quick.Exp(float64(logStd)))
			u := output[j] + d.offsets[at]
			d.actions[at] = u
			logProb -= z*z/2 + logStd + logRoot2Pi - 2*abs(u)
		}
		d.logProbs[i] = logProb
	}
	kernel.Tanh(d.actions)
	for i := range d.logProbs {
		for _, action := range d.actions[i*dim:][:dim] {
			d.logProbs[i] -= 2 * float32(quick.Log(float64(1+abs(action))))
		}
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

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
