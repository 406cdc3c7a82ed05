package twin

import (
	"cmp"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/metrology"
)

// felt is the force as a detector can tell it.
func felt(detector string, force float64) float64 {
	if unsigned(detector) {
		return math.Abs(force)
	}
	return force
}

// linearRange returns the widest range of the forces, and zero, over which the slope between neighbours is constant.
func linearRange(forces []float64, responses []Response) (widest *metrology.Interval) {
	points := []Response{{}}
	for i, r := range responses {
		points = append(points, Response{forces[i], r.Shift, r.Error})
	}
	slices.SortStableFunc(points, func(a, b Response) int { return cmp.Compare(a.Force, b.Force) })
	for a, first := range points {
		for b := a + 2; b < len(points); b++ {
			if (widest == nil || points[b].Force-first.Force > widest.High-widest.Low) && straight(points[a:b+1]) {
				widest = &metrology.Interval{Low: first.Force, High: points[b].Force}
			}
		}
	}
	return widest
}

// straight also asks for a rise far above the errors, and a point well inside, or any curve would pass.
func straight(points []Response) bool {
	const tolerance = 0.15
	first, last := points[0], points[len(points)-1]
	span, rise := last.Force-first.Force, last.Shift-first.Shift
	if span == 0 || math.Abs(rise) <= 20*math.Hypot(first.Error, last.Error) {
		return false
	}
	for i, to := range points[1:] {
		from := points[i]
		share := (to.Force - from.Force) / span
		allowed := math.Hypot(tolerance*share*rise, 2*math.Hypot(from.Error, to.Error))
		if share > 0.8 || math.Abs(to.Shift-from.Shift-share*rise) > allowed {
			return false
		}
	}
	return true
}

// slopeForces chooses the forces that give ∂q/∂F: those of the linear range, if it reaches zero. Otherwise the
// slope depends on the force, so all detectors are compared at a like signal: the clear response nearest to
// three σ₀, which is about the paper's. If none is clear, all give a bound together.
func slopeForces(forces []float64, responses []Response, linear *metrology.Interval) (chosen []int) {
	proportional := linear != nil && linear.Contains(0)
	nearest := math.Inf(1)
	for i, r := range responses {
		distance := math.Abs(math.Log(math.Abs(r.Shift) / 3))
		if !proportional && math.Abs(r.Shift) > 3*r.Error && distance < nearest {
			chosen, nearest = []int{i}, distance
		}
	}
	if chosen != nil {
		return chosen
	}
	for i, force := range forces {
		if !proportional || linear.Contains(force) {
			chosen = append(chosen, i)
		}
	}
	return chosen
}
