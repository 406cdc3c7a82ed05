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

	// Fisher is the information on Ω of measuring x alone, by the keys of a sensor's figures. No nuisance is rejected.
	Fisher map[string]float64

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
		r.join(0, make([]float64, 2*r.x.Size()), 0) // so that the x vectors carry the weights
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
		result.X = describe(r.x, r.laboratoryX(r.ideal.Duration), r.x.Size()/2)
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
	sensor := r.problem.Sensor()
	readouts := sensor.Readouts()
	points := 16384 // for ideal resolution: (∂P)²/P has spikes where P nearly vanishes, which a mixture fills in
	if len(result.Weights) > 1 {
		points = 4096
	}
	interpolation := 1 << int(math.Ceil(math.Log2(float64(points)/float64(r.x.Sites))))
	totals := map[lattice.Readout]*lattice.Outcomes{}
	below, above := r.x.copy(0), r.x.copy(1)
	for k := range below {
		c, d := slices.Clone(above[k]), slices.Clone(above[k])
		cmplxs.Add(c, below[k])
		cmplxs.Sub(d, below[k])
		cmplxs.Scale(cmplx.Sqrt(0.5), c)
		cmplxs.ScaleReal(math.Sqrt2/((r.omegas[1]-r.omegas[0])*sensor.Scale), d)
		w := &lattice.Wave{
			Q: r.x.Quasimomenta(), Reach: r.x.Reach, C: c, D: [][]complex128{d}, Interpolation: interpolation,
		}
		measured := map[lattice.Readout]bool{}
		for _, readout := range readouts {
			if measured[readout] {
				continue
			}
			measured[readout] = true
			outcomes := w.Measure(readout)
			if k == 0 {
				totals[readout] = outcomes
				continue
			}
			floats.Add(totals[readout].P, outcomes.P)
			floats.Add(totals[readout].DP[0], outcomes.DP[0])
		}
	}
	result.Fisher = map[string]float64{}
	for key, readout := range readouts {
		result.Fisher[key] = totals[readout].Information(0, 0)
	}
}
