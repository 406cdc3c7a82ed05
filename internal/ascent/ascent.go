// Package ascent maximises a function within a box, by limited-memory BFGS.
// gonum's has no bounds or preconditioner, and its line searches give up on the rounding of float32 objectives.
package ascent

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

// A Climber moves X uphill. It works on the angles u of x = bound·sin u, so every point is within the bounds.
// On shaking protocols, which lie mostly on their bounds, that climbs about twice as fast as projecting does.
type Climber struct {
	X     []float64
	Value float64 // at X
	Done  bool    // it has stopped rising

	Values, Gradients int // calls so far

	f       Objective
	bound   float64
	history []pair // the oldest first
	highest float64
	idle    int // steps since the value last rose

	angles, gradient, direction, trial, trialX []float64
}

// A pair is a step, and the fall of the gradient over it.
type pair struct {
	step, fall       []float64
	curvature, alpha float64
}

const (
	memory = 50
	// The first guess at the inverse Hessian is 1 − stiffness·Δ, with Δ the second difference along X: X is a rate,
	// and an objective that depends on its integral responds far less to fast variations than to slow ones.
	stiffness = 10
	noise     = 3e-6 // relative rounding of a value
	patience  = 30   // steps without a rise
)

// New starts near x: numbers on or past a bound move just inside, where they have a gradient.
func New(f Objective, x []float64, bound float64) *Climber {
	vector := func() []float64 { return make([]float64, len(x)) }
	c := &Climber{X: vector(), f: f, bound: bound, angles: vector(), gradient: vector(), direction: vector(), trial: vector(), trialX: vector()}
	for i, v := range x {
		const inside = 1 - 1e-5
		c.trial[i] = math.Asin(max(-inside, min(inside, v/bound)))
	}
	c.moveToTrial(c.try())
	c.highest = c.Value
	return c
}

// Step takes one step, and reports whether the climb goes on.
func (c *Climber) Step() bool {
	for !c.aim() || !c.search() {
		if c.Done = len(c.history) == 0; c.Done {
			return false
		}
		c.history = c.history[:0]
	}
	if c.idle++; c.Value > c.highest+noise*math.Abs(c.highest) {
		c.highest, c.idle = c.Value, 0
	}
	c.Done = c.idle >= patience
	return !c.Done
}

// aim sets the direction by the two-loop recursion, and reports whether it leads uphill.
func (c *Climber) aim() bool {
	d := c.trial
	copy(d, c.gradient)
	for i := len(c.history) - 1; i >= 0; i-- {
		p := &c.history[i]
		p.alpha = floats.Dot(p.step, d) / p.curvature
		floats.AddScaled(d, -p.alpha, p.fall)
	}
	d = stiffen(c.direction, d)
	if len(c.history) == 0 {
		floats.Scale(0.05/floats.Norm(d, math.Inf(1)), d)
	} else {
		last := c.history[len(c.history)-1]
		floats.Scale(last.curvature/floats.Dot(last.fall, stiffen(c.trial, last.fall)), d)
	}
	for _, p := range c.history {
		floats.AddScaled(d, p.alpha-floats.Dot(p.fall, d)/p.curvature, p.step)
	}
	return floats.Dot(d, c.gradient) > 0
}

func stiffen(dst, x []float64) []float64 {
	for i, v := range x {
		dst[i] = v + stiffness*(2*v-x[max(i-1, 0)]-x[min(i+1, len(x)-1)])
	}
	return dst
}

// search backtracks along the direction until the value holds up, to within its rounding.
func (c *Climber) search() bool {
	rise := floats.Dot(c.gradient, c.direction)
	for length := min(1, 1/floats.Norm(c.direction, math.Inf(1))); length > 1e-4; length *= 0.3 {
		floats.AddScaledTo(c.trial, c.angles, length, c.direction)
		if value := c.try(); value > c.Value+1e-4*length*rise-noise*math.Abs(c.Value) {
			c.accept(value)
			return true
		}
	}
	return false
}

func (c *Climber) try() float64 {
	for i, u := range c.trial {
		c.trialX[i] = c.bound * math.Sin(u)
	}
	c.Values++
	return c.f.Value(c.trialX)
}

func (c *Climber) moveToTrial(value float64) {
	c.Value = value
	copy(c.X, c.trialX)
	copy(c.angles, c.trial)
	c.Gradients++
	c.f.Gradient(c.gradient)
	for i, u := range c.angles {
		c.gradient[i] *= c.bound * math.Cos(u)
	}
}

func (c *Climber) accept(value float64) {
	var p pair
	if len(c.history) == memory {
		p = c.history[0]
		c.history = slices.Delete(c.history, 0, 1)
	}
	p.step, p.fall = append(p.step[:0], c.trial...), append(p.fall[:0], c.gradient...)
	floats.Sub(p.step, c.angles)
	c.moveToTrial(value)
	floats.Sub(p.fall, c.gradient)
	if p.curvature = floats.Dot(p.step, p.fall); p.curvature > 0 {
		c.history = append(c.history, p)
	}
}
