package nn

import (
	"bytes"
	"fmt"
	"math"
	"testing"
)

// BenchmarkStep is a forward pass, a backward pass and Adam.
func BenchmarkStep(b *testing.B) {
	for _, c := range []struct {
		name string
		Architecture
		rows int
	}{
		{"4-64-64-2-tanh", MLP(4, []int{64, 64}, 2, Tanh), 64},
		{"9-64-64-3", MLP(9, []int{64, 64}, 3, ReLU), 128},
		{"47-100-37-5", MLP(47, []int{100, 37}, 5, ReLU), 33},
		{"9-256-256-3", MLP(9, []int{256, 256}, 3, ReLU), 256},
		{"9-640-640-3", MLP(9, []int{640, 640}, 3, ReLU), 128},
		{"9-64-64-3", MLP(9, []int{64, 64}, 3, ReLU), 1280},
	} {
		b.Run(fmt.Sprintf("%s/batch=%d", c.name, c.rows), func(b *testing.B) {
			n := build(b, c.Architecture, 1)
			o := NewAdam(1e-9, 0.9, 0.999, 1e-8, n) // so slow that no unit dies
			x, dy := uniform(c.rows*c.Inputs, 1, seeded(2)), uniform(c.rows*c.Outputs(), 1, seeded(3))
			for b.Loop() {
				n.Forward(x)
				n.Backward(dy, nil)
				o.Step()
			}
		})
	}
}

func BenchmarkForwardOneRow(b *testing.B) {
	n, x := build(b, MLP(9, []int{64, 64}, 3, ReLU), 1), uniform(9, 1, seeded(2))
	for b.Loop() {
		n.Forward(x)
	}
}

func generator(b *testing.B) *Network {
	a := MLP(100, []int{128, 256, 512, 1024}, 4096, ReLU)
	for i := range 4 {
		a.Layers[i].BatchNorm = true
	}
	a.Layers[4].Activation = Tanh
	return build(b, a, 1)
}

// BenchmarkAdversarialStep updates a generator and a discriminator of 64×64 images once each, on batches of 64.
func BenchmarkAdversarialStep(b *testing.B) {
	const batch, pixels = 64, 4096
	g, d := generator(b), build(b, MLP(pixels, []int{1024, 512, 256, 128, 64}, 1, LeakyReLU), 2)
	stepG, stepD := NewAdam(2e-4, 0.5, 0.999, 1e-8, g), NewAdam(2e-4, 0.5, 0.999, 1e-8, d)
	g.Training = true
	rng := seeded(3)
	images, dFake, dy := uniform(2*batch*pixels, 1, rng), make([]float32, batch*pixels), make([]float32, 2*batch)
	step := func() {
		copy(images, g.Forward(uniform(batch*100, 1, rng)))
		logits := d.Forward(images)
		// setLoss calls the rows from firstReal onward real.
		setLoss := func(rows, firstReal int) []float32 {
			for i, logit := range logits[:rows] {
				dy[i] = float32(1 / (1 + math.Exp(-float64(logit))) / float64(rows))
				if i >= firstReal {
					dy[i] -= 1 / float32(rows)
				}
			}
			return dy[:rows]
		}
		d.Frozen = true
		d.Backward(setLoss(batch, 0), dFake)
		g.Backward(dFake, nil)
		stepG.Step()
		d.Frozen = false
		d.Backward(setLoss(2*batch, batch), nil)
		stepD.Step()
	}
	step() // the first one touches all of the memory
	for b.Loop() {
		step()
	}
}

func BenchmarkSaveAndLoad(b *testing.B) {
	parts := Parts{"": generator(b)}
	for b.Loop() {
		if err := Load(bytes.NewReader(saved(b, parts)), parts); err != nil {
			b.Fatal(err)
		}
	}
}
