package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A History is what the last steps have shown of an objective's curvature, the oldest first.
type History []Correction

// A Correction is a step S, and the fall Y of the gradient over it.
type Correction struct {
	S, Y []float64
	SY   float64 // their product, 1/ρ

	alpha float64
}

const memory = 50

// RateStiffness suits a series of rates: an objective that depends on their integral responds far less to fast
// variations than to slow ones.
const RateStiffness = 10

// Add keeps a copy of a step and of the gradient's fall over it, unless they show the wrong curvature.
func (h *History) Add(step, fall []float64) {
	var c Correction
	if len(*h) == memory {
		c = (*h)[0]
		*h = slices.Delete(*h, 0, 1)
	}
	c.S, c.Y, c.SY = append(c.S[:0], step...), append(c.Y[:0], fall...), floats.Dot(step, fall)
	if c.SY > 0 {
		*h = append(*h, c)
	}
}

// Direction sets dst to the quasi-Newton step, by the two-loop recursion. Its first guess at the inverse Hessian is
// 1 − stiffness·Δ, with Δ the second difference along the parameters.
func (h History) Direction(dst, gradient, scratch []float64, stiffness float64) {
	q := scratch
	copy(q, gradient)
	for i := len(h) - 1; i >= 0; i-- {
		c := &h[i]
		c.alpha = floats.Dot(c.S, q) / c.SY
		floats.AddScaled(q, -c.alpha, c.Y)
	}
	r := precondition(dst, q, stiffness)
	if len(h) == 0 {
		floats.Scale(0.05/floats.Norm(r, math.Inf(1)), r)
	} else {
		last := h[len(h)-1]
		gamma := last.SY / floats.Dot(last.Y, precondition(q, last.Y, stiffness))
		floats.Scale(gamma, r)
	}
	for _, c := range h {
		beta := floats.Dot(c.Y, r) / c.SY
		floats.AddScaled(r, c.alpha-beta, c.S)
	}
}

func precondition(dst, x []float64, stiffness float64) []float64 {
	for i, v := range x {
		dst[i] = v + stiffness*(2*v-x[max(i-1, 0)]-x[min(i+1, len(x)-1)])
	}
	return dst
}
