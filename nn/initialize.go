package nn

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// initialize draws each trained tensor of two or more dimensions, and the bias beside it. The rest keep the
// values that their module gave them.
func (n *Network) initialize(rng *rand.Rand) {
	gains, constants := map[string]float64{}, map[string]float64{}
	for i, l := range n.architecture.Layers {
		if linear, norm := n.architecture.Names(i); n.settings.Network == "" {
			gains[linear+".weight"] = l.Gain
			if l.BatchNorm {
				constants[norm+".weight"], constants[norm+".bias"] = cmp.Or(l.NormScale, 1), l.NormShift
			}
		}
	}
	tensors := n.tensors()
	for _, t := range tensors {
		if value, ok := constants[t.Name]; ok {
			t.set(slices.Repeat([]float32{float32(value)}, t.size()))
		}
		if len(t.Shape) < 2 || t.Grad == nil {
			continue
		}
		outputs, inputs := t.Shape[0], t.size()/t.Shape[0]
		bound := 1 / math.Sqrt(float64(inputs))
		if gain := gains[t.Name]; gain > 0 {
			t.set(orthogonal(outputs, inputs, gain, rng))
			bound = 0
		} else {
			t.set(uniform(t.size(), bound, rng))
		}
		bias := strings.Replace(t.Name, "weight", "bias", 1)
		if i := slices.IndexFunc(tensors, func(b *Tensor) bool { return b != t && b.Name == bias }); i >= 0 {
			tensors[i].set(uniform(tensors[i].size(), bound, rng))
		}
	}
}

func uniform(n int, bound float64, rng *rand.Rand) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(bound * (2*rng.Float64() - 1))
	}
	return values
}

// orthogonal returns a matrix whose rows or columns, whichever are fewer, are orthogonal and of length gain.
func orthogonal(rows, cols int, gain float64, rng *rand.Rand) []float32 {
	between, along := cols, 1
	if rows > cols {
		between, along = 1, cols
	}
	values := make([]float32, rows*cols)
	basis := make([][]float64, min(rows, cols))
	for i := range basis {
		v := make([]float64, max(rows, cols))
		for j := range v {
			v[j] = rng.NormFloat64()
		}
		for _, u := range basis[:i] {
			floats.AddScaled(v, -floats.Dot(u, v), u)
		}
		floats.Scale(1/floats.Norm(v, 2), v)
		basis[i] = v
		for j, x := range v {
			values[i*between+j*along] = float32(gain * x)
		}
	}
	return values
}
