package task

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
)

// An Objective is a problem's objective as a function of a time grid's rates, with its exact gradient.
// It works in float32 and on all cores, and is not safe for concurrent use.
type Objective struct {
	Smoothing

	task     Task
	ensemble ensemble
	adjoint  *lattice.Adjoint
	values   []float64 // of each case
	weights  []float64 // the derivative of the objective by each
}

// Smoothing makes an objective easier to climb. Its zero value leaves the objective as it is.
type Smoothing struct {
	// Softness rounds off the worst case, to the power mean with the exponent −1/Softness.
	Softness float64
	// Background is added to the population of each order that a sensor measures. It rounds off the spikes of
	// (∂P)²/P at dark outcomes, which a search would otherwise line up with the grid.
	Background float64
	// Quantum is the share of quantum information that is blended into a sensor's.
	Quantum float64
}

// NewObjective returns the objective on a search's grids.
func NewObjective(p Problem, times lattice.TimeGrid, grid Grid) *Objective {
	e, cases := p.cases(grid)
	return &Objective{
		task: p.Task, ensemble: e, adjoint: lattice.NewAdjoint(cases, p.Task.Start(), times, grid.Grid),
		values: make([]float64, len(cases)), weights: make([]float64, len(cases)),
	}
}

// Value returns the objective.
func (o *Objective) Value(rates []float64) float64 {
	finals := o.adjoint.Forward(rates)
	parallel.For(len(finals), func(_, i int) { o.values[i] = o.value(finals[i], nil) })
	return o.combine()
}

// Gradient sets dst to the gradient at the rates of the last call, which must have been to Value.
func (o *Objective) Gradient(dst []float64) {
	o.adjoint.Backward(dst, o.weights, func(final *lattice.Wave, costate *lattice.Costate) { o.value(final, costate) })
}

func (o *Objective) value(final *lattice.Wave, costate *lattice.Costate) float64 {
	if sensor, ok := o.task.(*Sensor); ok {
		return fisher(final, sensor.Readout, o.Smoothing, costate)
	}
	return o.task.Value(final, costate)
}

// combine returns the cases' joint value, and sets the weights.
func (o *Objective) combine() float64 {
	value := o.ensemble.combine(o.values)
	switch {
	case !o.ensemble.worst:
		copy(o.weights, o.ensemble.weights)
	case o.Softness == 0 || value <= 0:
		clear(o.weights)
		o.weights[floats.MinIdx(o.values)] = 1
	default:
		for i, v := range o.values {
			o.weights[i] = math.Pow(value/v, 1/o.Softness)
		}
		total := floats.Sum(o.weights)
		value *= math.Pow(total/float64(len(o.values)), -o.Softness)
		for i, v := range o.values {
			o.weights[i] *= value / (total * v)
		}
	}
	return value
}

// Estimate returns the objective of a protocol on a search's grid, in float32. Waits cost it next to nothing.
// The only error is ctx's.
func Estimate(ctx context.Context, protocol lattice.Protocol, p Problem, grid Grid) (float64, error) {
	grid.Single, grid.Stride = true, 1
	e, cases := p.cases(grid)
	values, err := parallel.Map(ctx, cases, func(a lattice.Apparatus) (float64, error) {
		a.MeanField = 0 // no search sees it
		simulation := lattice.Simulation{Apparatus: a, Start: p.Task.Start(), Protocol: protocol, Grid: grid.Grid}
		w, err := simulation.Final(ctx)
		if err != nil {
			return 0, err
		}
		return p.Task.Value(w, nil), nil
	})
	return e.combine(values), err
}
