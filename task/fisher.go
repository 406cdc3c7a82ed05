package task

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/gyrogym/gyrogym/lattice"
)

// mostTangents is the count of parameters.
const mostTangents = int(lattice.Depth) + 1

// schur returns the information on the first of n parameters that is left when the others are unknown too: the Schur
// complement of their information matrix. It is the least information along any tangent (1, along[1], …), and so at
// that tangent it has no gradient by along.
func schur(n int, information func(j, k int) float64) (left float64, along [mostTangents]float64) {
	var matrix, basis [mostTangents][mostTangents]float64
	var diagonal [mostTangents]float64
	for j := range n {
		for k := range j + 1 {
			matrix[j][k] = information(j, k)
			matrix[k][j] = matrix[j][k]
		}
		basis[j][j], diagonal[j] = 1, matrix[j][j]
	}
	for k := n - 1; k > 0; k-- {
		if !(matrix[k][k] > 1e-12*diagonal[k]) {
			continue // it adds nothing to the nuisances before it
		}
		for j := range k {
			share := matrix[j][k] / matrix[k][k]
			for i := range n {
				matrix[j][i] -= share * matrix[k][i]
				basis[j][i] -= share * basis[k][i]
			}
		}
	}
	return max(0, matrix[0][0]), basis[0]
}

// fisher returns the smoothed information of a wave under a read-out. It fills in the costate, if that is not nil.
func fisher(w *lattice.Wave, r lattice.Readout, smoothing Smoothing, costate *lattice.Costate) float64 {
	out := w.Measure(r)
	if smoothing.Background > 0 {
		out.AddBackground(smoothing.Background)
	}
	value, along := schur(len(out.DP), out.Information)
	var quantum float64
	if smoothing.Quantum > 0 && len(w.D) == 1 {
		quantum = smoothing.Quantum
		value += quantum * (w.Quantum(0, 0) - value)
	}
	if costate == nil {
		return value
	}
	copy(costate.Along, along[:])
	byP, byDP := out.P, out.DP[0] // the outcomes are used up
	for i := range byP {
		var ratio float64
		if variance := out.P[i] + out.Noise; variance > 0 {
			ratio = slopeAlong(out, &along, i) / variance
		}
		byP[i], byDP[i] = -ratio*ratio*(1-quantum), 2*ratio*(1-quantum)
	}
	overlap, bound := cmplxs.Dot(w.C, w.D[0]), complex(4*quantum, 0)
	for entry, c := range w.C {
		d := w.Along(costate.Along, entry)
		p, dp := complex(out.Collect(byP, entry), 0), complex(out.Collect(byDP, entry), 0)
		costate.C[entry] = p*c + (dp-bound*cmplx.Conj(overlap))*d
		costate.D[entry] = dp*c + bound*(d-overlap*c)
	}
	return value
}

func slopeAlong(out *lattice.Outcomes, along *[mostTangents]float64, outcome int) (slope float64) {
	for k, dp := range out.DP {
		slope += along[k] * dp[outcome]
	}
	return slope
}

// signals returns ∂P/√P for each order, whose square is the order's share of the information from populations.
// It returns nil if the sensor measures more than those.
func (s *Sensor) signals(w *lattice.Wave) map[int]float64 {
	if len(w.Q) > 1 && (!s.Readout.Orders || s.Readout.Resolution > 0) {
		return nil
	}
	out := w.Measure(lattice.Readout{Orders: true, Noise: s.canonical().Noise})
	_, along := schur(len(out.DP), out.Information)
	signals := map[int]float64{}
	for i, p := range out.P {
		if variance := p + out.Noise; variance > 0 {
			signals[i-w.Reach] = slopeAlong(out, &along, i) / math.Sqrt(variance)
		}
	}
	return signals
}
