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
	Gradient []float64 // by U
	History  History
	Highest  float64
	Stalled  int // iterations since the value last rose

	direction, fall, trialU, trialX []float64
}

const (
	noise    = 3e-6 // relative rounding of a value
	patience = 30   // iterations without a rise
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
		l.direction, l.fall = make([]float64, n), make([]float64, n)
		l.trialU, l.trialX = make([]float64, n), make([]float64, n)
	}
}

// Iterate takes one step on the objective that New was given, or sets Converged.
func (l *LBFGS) Iterate(f Objective) {
	l.allocate()
	for {
		l.History.Direction(l.direction, l.Gradient, l.trialU, RateStiffness)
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
	step := floats.SubTo(l.direction, l.trialU, l.U)
	copy(l.fall, l.Gradient)
	l.moveToTrial(f, value)
	floats.Sub(l.fall, l.Gradient)
	l.History.Add(step, l.fall)
}
