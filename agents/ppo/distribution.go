package ppo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/quick"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/spaces"
)

// A distribution turns one row of the actor's output into a policy.
type distribution interface {
	outputs() int
	// mode writes the most likely action.
	mode(action, output []float32)
	// sample writes a draw and the action that it stands for, and returns its logProb.
	sample(action, draw, output []float32, rng *rand.Rand) float64
	// logProb is ln π(draw), up to a constant.
	logProb(draw, output []float32) float64
	// entropy is H(π), for the row that logProb saw last.
	entropy() float64
	// gradient writes that of byLogProb·ln π(draw) + byEntropy·H(π), for the row that logProb saw last.
	gradient(dOutput, draw []float32, byLogProb, byEntropy float64)
}

func newDistribution(space spaces.Space, spread float64) (distribution, error) {
	switch space := space.(type) {
	case spaces.Discrete:
		return &categorical{p: make([]float64, space.N), logP: make([]float64, space.N)}, nil
	case spaces.Box:
		n := space.Dim()
		g := &gaussian{space, nn.NewVector(n), make([]float64, n), slices.Repeat([]float64{1}, n), make([]float32, n)}
		for i := range g.logStd.Value {
			g.logStd.Value[i] = float32(math.Log(spread))
		}
		return g, nil
	}
	return nil, fmt.Errorf("%w: ppo needs Discrete or Box actions, not %v", agents.ErrUnsupported, space)
}

// A categorical is the softmax of the output.
type categorical struct {
	p, logP []float64
	h       float64 // the entropy
}

func (c *categorical) outputs() int { return len(c.p) }

func (c *categorical) mode(action, logits []float32) { action[0] = float32(argmax(logits)) }

func (c *categorical) sample(action, draw, logits []float32, rng *rand.Rand) float64 {
	c.softmax(logits)
	k := 0
	for left := rng.Float64(); k < len(c.p)-1 && left >= c.p[k]; k++ {
		left -= c.p[k]
	}
	action[0], draw[0] = float32(k), float32(k)
	return c.logP[k]
}

func (c *categorical) logProb(draw, logits []float32) float64 {
	c.softmax(logits)
	return c.logP[int(draw[0])]
}

func (c *categorical) entropy() float64 { return c.h }

func (c *categorical) gradient(dLogits, draw []float32, byLogProb, byEntropy float64) {
	for k, p := range c.p {
		dLogits[k] = float32(-p * (byLogProb + byEntropy*(c.logP[k]+c.h)))
	}
	dLogits[int(draw[0])] += float32(byLogProb)
}

func (c *categorical) softmax(logits []float32) {
	// An action this unlikely is never drawn, and a floor keeps slow subnormal numbers out of the gradients.
	const floor = -30
	p, logP := c.p[:len(logits)], c.logP[:len(logits)]
	top, sum, entropy := slices.Max(logits), 0.0, 0.0
	for k, logit := range logits {
		logP[k] = float64(logit - top)
		if logP[k] < floor {
			logP[k] = floor
		}
		p[k] = quick.Exp(logP[k])
		sum += p[k]
	}
	share, logSum := 1/sum, quick.Log(sum)
	for k := range p {
		p[k] *= share
		logP[k] -= logSum
		entropy -= p[k] * logP[k]
	}
	c.h = entropy
}

func argmax(x []float32) int { return max(slices.Index(x, slices.Max(x)), 0) }

// A gaussian has the output as its mean and a learned deviation, in units where the box is [−1, 1].
type gaussian struct {
	box          spaces.Box
	logStd       *nn.Tensor
	z, precision []float64 // (draw − mean)/σ, and 1/σ
	known        []float32 // the ln σ that precision is for
}

func (g *gaussian) outputs() int { return g.box.Dim() }

func (g *gaussian) mode(action, mean []float32) { g.box.FromUnit(action, mean) }

func (g *gaussian) sample(action, draw, mean []float32, rng *rand.Rand) float64 {
	for i, logStd := range g.logStd.Value {
		draw[i] = mean[i] + float32(quick.Exp(float64(logStd))*rng.NormFloat64())
	}
	g.box.FromUnit(action, draw)
	return g.logProb(draw, mean)
}

func (g *gaussian) logProb(draw, mean []float32) float64 {
	sum := 0.0
	for i, logStd := range g.logStd.Value {
		if logStd != g.known[i] {
			g.known[i], g.precision[i] = logStd, quick.Exp(-float64(logStd))
		}
		g.z[i] = float64(draw[i]-mean[i]) * g.precision[i]
		sum -= g.z[i]*g.z[i]/2 + float64(logStd)
	}
	return sum
}

func (g *gaussian) entropy() (entropy float64) {
	const ofUnitNormal = 1.4189385332046727 // ln(2πe)/2
	for _, logStd := range g.logStd.Value {
		entropy += ofUnitNormal + float64(logStd)
	}
	return entropy
}

func (g *gaussian) gradient(dMean, _ []float32, byLogProb, byEntropy float64) {
	for i, z := range g.z {
		dMean[i] = float32(byLogProb * z * g.precision[i])
		g.logStd.Grad[i] += float32(byLogProb*(z*z-1) + byEntropy)
	}
}
