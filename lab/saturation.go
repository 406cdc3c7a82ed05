package lab

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
)

// readSaturationError gives the shots the error that count notes for each order.
func (c *Counts) readSaturationError(t *table.Table) error {
	i := slices.IndexFunc(t.Notes, func(n table.Note) bool { return n.Key == "saturation_error" })
	if i < 0 {
		return nil
	}
	var errors []float64
	words := strings.Fields(t.Notes[i].Value)
	for _, word := range words {
		if x, err := strconv.ParseFloat(word, 64); err == nil && math.Abs(x) <= maxAtoms {
			errors = append(errors, x)
		}
	}
	if len(errors) != len(words) || len(errors) != c.Count {
		return input.Errorf("%s, line %d: saturation_error needs a number for each of the %d orders, from the lowest",
			t.Name, t.Notes[i].Line, c.Count)
	}
	for k := range c.Shots {
		c.Shots[k].saturationError = errors
	}
	return nil
}

// A shift is what one standard deviation of the saturation does to a fit.
type shift struct {
	values []float64 // of the parameters
	excess []float64 // of the residual that then remains
}

// saturationShift is that of a shot's own fit, to first order.
func (s *surface) saturationShift(f fittedShot, predicted prediction) shift {
	moved := f.Shot
	moved.Atoms = floats.AddTo(make([]float64, len(f.Atoms)), f.Atoms, f.saturationError)
	before, after := newScore(f.at), newScore(f.at)
	before.add(f.Shot, predicted)
	after.add(moved, predicted)
	floats.Sub(after.slope, before.slope)
	after.information = f.information
	step, _ := after.step(0)
	for k, a := range s.axes {
		floats.AddScaled(moved.Atoms, -step[k]*f.atoms, predicted.dp[k])
		step[k] *= a.spacing
	}
	excess := moved.residual(predicted.p).excess
	floats.Sub(excess, f.excess)
	return shift{step, excess}
}

// shifts has one for each call of count, which its errors tell from the others.
type shifts map[string]shift

// shiftsOf returns those of the shots' mean values, and of their summed residual.
func shiftsOf(shots []fittedShot) shifts {
	all := shifts{}
	for _, shot := range shots {
		if shot.saturationError != nil {
			all.add(fmt.Sprint(shot.saturationError), shot.shift, 1/float64(len(shots)), 1)
		}
	}
	return all
}

func (all shifts) add(call string, s shift, ofValues, ofExcess float64) {
	if _, known := all[call]; !known {
		all[call] = shift{make([]float64, len(s.values)), make([]float64, len(s.excess))}
	}
	floats.AddScaled(all[call].values, ofValues, s.values)
	floats.AddScaled(all[call].excess, ofExcess, s.excess)
}

// allowForSaturation widens the errors by the shifts, which no number of shots averages out, and takes what they can
// explain off the residual.
func (e *Estimate) allowForSaturation() {
	const mostDeviations = 3
	for _, call := range slices.Sorted(maps.Keys(e.shifts)) {
		s := e.shifts[call]
		reach := credibleReach * s.values[0]
		e.addError(s.values[0], reach, reach)
		for k := range e.Nuisances {
			e.Nuisances[k].Deviation = math.Hypot(e.Nuisances[k].Deviation, s.values[k+1])
		}
		slope, information := 0.0, 1.0 // that of the prior
		for bin, variance := range e.common.variance {
			slope += s.excess[bin] * e.common.excess[bin] / variance
			information += s.excess[bin] * s.excess[bin] / variance
		}
		floats.AddScaled(e.common.excess, -max(-mostDeviations, min(slope/information, mostDeviations)), s.excess)
		e.FitChance = chanceOf(e.common.pearson(1 + len(e.Nuisances)))
	}
}
