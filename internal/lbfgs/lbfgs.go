// Package lbfgs maximises a function within a box, by limited-memory BFGS (Nocedal and Wright, Numerical Optimization,
// 2nd edition, algorithms 7.4 and 7.5). gonum's has no bounds or preconditioner, and its line searches give up on the
// rounding of float32 objectives.
package lbfgs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An Objective is a function to maximise.
type Objective interface {
	Value(x []float64) float64
	// Gradient sets dst to the gradient at the x of the last call, which was to Value.
	Gradient(dst []float64)
}

// An LBFGS moves X uphill. It works on the angles u of x = Bound·sin u, so every point is within the bounds.
// On shaking protocols, which lie mostly on their bounds, that climbs about twice as fast as projecting does.
//
// Its exported fields are its whole state. They are stored with gob, which matches them by name: keep the names.
type LBFGS struct {
	X          []float64
	Value      float64 // at X
	Iterations int     // gradients so far
	Converged  bool    // it has stopped rising

	Bound    float64
	U        []float64
	Gradient []float64    // by U
	History  []Correction // the oldest first
	Highest  float64
	Stalled  int // iterations since the value last rose

	direction, trialU, trialX []float64
}

// A Correction is a step S, and the fall Y of the gradient over it.
type Correction struct {
	S, Y []float64
	SY   float64 // their product, 1/ρ

	alpha float64
}

const (
	memory = 50
	// The first guess at the inverse Hessian is 1 − stiffness·Δ, with Δ the second difference along X: X is a rate,
	// and an objective that depends on its integral responds far less to fast variations than to slow ones.
	stiffness = 10
	noise     = 3e-6 // relative rounding of a value
	patience  = 30   // iterations without a rise
)

// New starts near x: numbers on or past a bound move just inside, where they have a gradient.
func New(f Objective, x []float64, bound float64) *LBFGS {
	const inside = 1 - 1e-5
	l := &LBFGS{X: slices.Clone(x), U: make([]float64, len(x)), Gradient: make([]float64, len(x)), Bound: bound}
	l.allocate()
	for i, v := range x {
		l.trialU[i] = math.Asin(max(-inside, min(inside, v/bound)))
	}
	l.moveToTrial(f, l.try(f))
	l.Highest = l.Value
	return l
}

func (l *LBFGS) allocate() {
	if n := len(l.X); l.direction == nil {
		l.direction, l.trialU, l.trialX = make([]float64, n), make([]float64, n), make([]float64, n)
	}
}

// Iterate takes one step on the objective that New was given, or sets Converged.
func (l *LBFGS) Iterate(f Objective) {
	l.allocate()
	for {
		l.setDirection()
		if moved := l.lineSearch(f); moved {
			break
		}
		if len(l.History) == 0 {
			l.Converged = true
			return
		}
		l.History = l.History[:0]
	}
	l.Stalled++
	if l.Value > l.Highest+noise*math.Abs(l.Highest) {
		l.Highest, l.Stalled = l.Value, 0
	}
	l.Converged = l.Stalled >= patience
}

// setDirection is the two-loop recursion.
func (l *LBFGS) setDirection() {
	q := l.trialU
	copy(q, l.Gradient)
	for i := len(l.History) - 1; i >= 0; i-- {
		c := &l.History[i]
		c.alpha = floats.Dot(c.S, q) / c.SY
		floats.AddScaled(q, -c.alpha, c.Y)
	}
	r := precondition(l.direction, q)
	if len(l.History) == 0 {
		floats.Scale(0.05/floats.Norm(r, math.Inf(1)), r)
	} else {
		last := l.History[len(l.History)-1]
		gamma := last.SY / floats.Dot(last.Y, precondition(q, last.Y))
		floats.Scale(gamma, r)
	}
	for _, c := range l.History {
		beta := floats.Dot(c.Y, r) / c.SY
		floats.AddScaled(r, c.alpha-beta, c.S)
	}
}

func precondition(dst, x []float64) []float64 {
	for i, v := range x {
		dst[i] = v + stiffness*(2*v-x[max(i-1, 0)]-x[min(i+1, len(x)-1)])
	}
	return dst
}

// lineSearch backtracks along the direction until Armijo's condition holds, to within the rounding of a value.
func (l *LBFGS) lineSearch(f Objective) (moved bool) {
	slope := floats.Dot(l.Gradient, l.direction)
	if !(slope > 0) {
		return false
	}
	for length := min(1, 1/floats.Norm(l.direction, math.Inf(1))); length > 1e-4; length *= 0.3 {
		floats.AddScaledTo(l.trialU, l.U, length, l.direction)
		value := l.try(f)
		if value > l.Value+1e-4*length*slope-noise*math.Abs(l.Value) {
			l.accept(f, value)
			return true
		}
	}
	return false
}

func (l *LBFGS) try(f Objective) float64 {
	for i, u := range l.trialU {
		l.trialX[i] = l.Bound * math.Sin(u)
	}
	return f.Value(l.trialX)
}

func (l *LBFGS) moveToTrial(f Objective, value float64) {
	l.Value = value
	copy(l.X, l.trialX)
	copy(l.U, l.trialU)
	l.Iterations++
	f.Gradient(l.Gradient)
	for i, u := range l.U {
		l.Gradient[i] *= l.Bound * math.Cos(u)
	}
}

func (l *LBFGS) accept(f Objective, value float64) {
	var c Correction
	if len(l.History) == memory {
		c = l.History[0]
		l.History = slices.Delete(l.History, 0, 1)
	}
	c.S, c.Y = append(c.S[:0], l.trialU...), append(c.Y[:0], l.Gradient...)
	floats.Sub(c.S, l.U)
	l.moveToTrial(f, value)
	floats.Sub(c.Y, l.Gradient)
	c.SY = floats.Dot(c.S, c.Y)
	if c.SY > 0 {
		l.History = append(l.History, c)
	}
}
