package full2d

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lattice"
)

// A Result describes the final state.
type Result struct {
	Settings           // with the defaults filled in
	Weights  []float64 // the Schmidt weights, from the greatest: squares of the singular values
	FellOff  float64   // the share of the atoms that has left the belt's ground band

	// The Fisher information on Ω of measuring x alone, in I_Sagnac: under the physics' own read-out, and as
	// in [lattice.Figures]. No tilt is rejected.
	Fisher, Resolved, Camera, Orders float64

	Momentum, X, Y Distribution // Momentum is along x; X is empty for a plane wave
	Ride           Ride
}

// A Ride is ⟨y⟩ and ⟨p_y⟩ over time, of all the atoms, with x and y taken as separable.
type Ride struct{ Times, Y, Momentum []float64 }

// A Distribution gives the probability of each of some rising, evenly spaced values.
type Distribution struct {
	At      []float64
	All     []float64
	Leading []float64 // in the leading Schmidt component alone, normalised
}

func (r *run) result() *Result {
	if r.free != &r.x.factor {
		r.join(0, make([]float64, 2*r.x.Size())) // so that the x vectors carry the weights
	}
	weights := r.schmidt()
	result := &Result{Settings: r.Settings, Weights: weights, FellOff: r.fellOff(weights), Ride: r.ride}
	describe := func(a *axis, at []float64, turn int) Distribution {
		rising := func(list []float64) []float64 { return slices.Concat(list[turn:], list[:turn]) }
		return Distribution{rising(at), rising(a.distribution(weights)), rising(a.distribution([]float64{1}))}
	}
	result.Momentum = describe(r.x, r.x.momenta, 0)
	r.measure(result)
	r.y.toPosition()
	result.Y = describe(r.y, r.y.positions, r.y.Size()/2)
	if r.x.Sites > 1 {
		r.x.toPosition()
		result.X = describe(r.x, r.laboratoryX(r.belt.Duration), r.x.Size()/2)
	}
	return result
}

func (r *run) fellOff(weights []float64) float64 {
	left := 1.0
	for i, q := range r.y.Quasimomenta() {
		ground := r.groundBand(q)
		for k, weight := range weights {
			var overlap complex128
			for order, amplitude := range ground {
				overlap += complex(amplitude, 0) * r.y.vectors[k][order*r.y.Sites+i]
			}
			left -= weight * abs2(overlap)
		}
	}
	return max(left, 0)
}

// measure adds up the outcomes of the Schmidt components, which do not interfere, under each read-out.
func (r *run) measure(result *Result) {
	readouts := []lattice.Physics{
		{Readout: r.physics.Readout, Resolution: r.physics.Resolution},
		{Readout: lattice.Momentum},
		{Resolution: lattice.CameraResolution},
		{Readout: lattice.Orders},
	}
	points := 16384.0 // (∂P)²/P has spikes where P nearly vanishes, which a mixture fills in
	if len(result.Weights) > 1 {
		points = 4096
	}
	if r.physics.Resolution > 0 {
		points = max(points, 4/r.physics.Resolution)
	}
	factor := 1 << int(math.Ceil(math.Log2(points/float64(r.x.Sites))))
	totals := make([]*lattice.Outcomes, len(readouts))
	below, above := r.x.copy(0), r.x.copy(1)
	for k := range below {
		w := &lattice.Wave{Q: r.x.Quasimomenta(), Reach: r.x.Reach, C: slices.Clone(above[k]), D: slices.Clone(above[k])}
		cmplxs.Add(w.C, below[k])
		cmplxs.Sub(w.D, below[k])
		cmplxs.Scale(cmplx.Sqrt(0.5), w.C)
		cmplxs.ScaleReal(math.Sqrt2/((r.omegas[1]-r.omegas[0])*lattice.Sagnac), w.D)
		w = w.Refine(factor)
		for i, readout := range readouts {
			if outcomes := w.Measure(readout); k == 0 {
				totals[i] = outcomes
			} else {
				floats.Add(totals[i].P, outcomes.P)
				floats.Add(totals[i].DP, outcomes.DP)
			}
		}
	}
	result.Fisher, result.Resolved, result.Camera, result.Orders = totals[0].Fisher(), totals[1].Fisher(), totals[2].Fisher(), totals[3].Fisher()
}
