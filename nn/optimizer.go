package nn

import (
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// An Optimizer changes weights by their gradients, with PyTorch's equations. It is a [Part]: saved and loaded
// with the weights, it goes on exactly.
type Optimizer struct {
	Rate float64
	// MaxNorm, if positive, scales the gradients of all the weights together down to at most that length.
	MaxNorm float64

	beta1, beta2, epsilon float64 // for SGD, beta1 is the momentum
	updates               []update
	steps                 *Tensor
	state                 []*Tensor
}

// An update is an optimiser's work on one tensor.
type update struct {
	*Tensor
	part         int
	mean, square []float32 // running averages of the gradient; SGD has no square

	scale, rate, first, second, epsilon float32 // of the step under way
}

// NewSGD returns stochastic gradient descent: v ← momentum·v + g, w ← w − rate·v.
func NewSGD(rate, momentum float64, parts ...Part) *Optimizer {
	o := &Optimizer{Rate: rate, beta1: momentum}
	o.adopt(parts, func(u *update, average func(string) []float32) { u.mean = average("momentum_buffer") })
	return o
}

// NewAdam returns Adam. The usual beta1, beta2 and epsilon are 0.9, 0.999 and 1e-8.
func NewAdam(rate, beta1, beta2, epsilon float64, parts ...Part) *Optimizer {
	o := &Optimizer{Rate: rate, beta1: beta1, beta2: beta2, epsilon: epsilon}
	o.adopt(parts, func(u *update, average func(string) []float32) {
		u.mean, u.square = average("exp_avg"), average("exp_avg_sq")
	})
	return o
}

// adopt makes an update for each trained tensor. equip gives it its running averages.
func (o *Optimizer) adopt(parts []Part, equip func(u *update, average func(name string) []float32)) {
	o.steps = &Tensor{Name: "step", Shape: []int{1}, Value: []float32{0}}
	o.state = []*Tensor{o.steps}
	for i, part := range parts {
		for _, t := range part.tensors() {
			if t.Grad == nil {
				continue
			}
			u := update{Tensor: t, part: i}
			equip(&u, func(name string) []float32 {
				values := kernel.Aligned[float32](len(t.Value))
				name = join(fmt.Sprint(i), join(t.Name, name))
				o.state = append(o.state, &Tensor{Name: name, Shape: t.Shape, Value: values, layout: t.layout})
				return values
			})
			o.updates = append(o.updates, u)
		}
	}
}

func (o *Optimizer) tensors() []*Tensor { return o.state }

// Step uses the gradients that have been added since the last step, and clears them.
func (o *Optimizer) Step() {
	squares := 0.0
	for i := 0; i < len(o.updates) && o.MaxNorm > 0; i++ {
		squares += o.updates[i].squares()
	}
	o.Begin(squares)
	for i := range o.updates {
		o.updates[i].step()
	}
}

// Begin starts a step that [Optimizer.StepPart] takes part by part. MaxNorm needs the sum of their [Optimizer.Squares].
func (o *Optimizer) Begin(squares float64) {
	scale := float32(1)
	if o.MaxNorm > 0 {
		scale = float32(min(1, o.MaxNorm/(math.Sqrt(squares)+1e-6)))
	}
	o.steps.Value[0]++ // it stops at 2²⁴, long after Adam's corrections have become 1
	steps := float64(o.steps.Value[0])
	root := math.Sqrt(1 - math.Pow(o.beta2, steps))
	adamRate := o.Rate * root / (1 - math.Pow(o.beta1, steps))
	for i := range o.updates {
		u := &o.updates[i]
		u.scale, u.rate, u.first = scale, float32(o.Rate), float32(o.beta1)
		if u.square != nil {
			u.rate, u.first, u.second = float32(adamRate), float32(1-o.beta1), float32(1-o.beta2)
			u.epsilon = float32(o.epsilon * root)
		}
	}
}

func (u *update) squares() float64 {
	u.settle()
	return kernel.SumSquares(u.Grad)
}

func (u *update) step() {
	if u.owner != nil {
		u.owner.step(u)
	} else {
		u.apply(0, u.Grad)
	}
}

// apply updates the weights from offset onward by grad, and clears grad.
func (u *update) apply(offset int, grad []float32) {
	end := offset + len(grad)
	if u.square == nil {
		kernel.SGD(u.Value[offset:end], grad, u.mean[offset:end], u.scale, u.rate, u.first)
		return
	}
	kernel.Adam(u.Value[offset:end], grad, u.mean[offset:end], u.square[offset:end],
		u.scale, u.rate, u.first, u.second, u.epsilon)
}
