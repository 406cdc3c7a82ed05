package lattice

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// An Adjoint gives the objective as a function of a clock's rates, and its exact gradient, in float32 and on all
// cores. A gradient costs about three forward passes. It is not safe for concurrent use.
type Adjoint struct {
	Smoothing

	ph      Physics
	members []member
	crew    crew
	ends    []*end
	values  []float64
	weights []float64
}

// Smoothing makes the objective easier to climb. Its zero value leaves the objective as it is.
type Smoothing struct {
	// Background is added to every order's population. It rounds off the spikes of (∂P)²/P at dark outcomes,
	// which a search would otherwise line up with the grid.
	Background float64
	// Softness rounds off the worst case, to the power mean with the exponent −1/Softness.
	Softness float64
	// Quantum is the share of quantum information that is blended in.
	Quantum float64
}

// An end turns a member's final state into its value and costate.
type end struct {
	wave       *Wave
	detector   *detector
	background []float64 // the outcomes of a packet with a population of 1 in every order
}

// NewAdjoint takes checked physics.
func NewAdjoint(ph Physics, clock Clock, grid Grid) *Adjoint {
	a := &Adjoint{ph: ph, members: ph.members(grid.Cases)}
	var sweeps []*sweep
	for _, m := range a.members {
		s := newSweep(newEngine[float32](m.Physics, newDrive(m.Physics, clock.Duration()), grid), ph.tangents(), clock.Steps)
		s.start(s.first, s.tangents)
		e := &end{wave: s.newWave(ph.RejectTilt)}
		e.detector = newDetector(ph, e.wave)
		for i := range e.wave.C {
			e.wave.C[i] = complex(s.amplitudes[i%len(s.q)], 0)
		}
		e.background = append(e.background, e.detector.measure(e.wave).P...)
		sweeps, a.ends = append(sweeps, s), append(a.ends, e)
	}
	a.crew, a.values, a.weights = newCrew(sweeps, clock.Step), make([]float64, len(sweeps)), make([]float64, len(sweeps))
	return a
}

// Value returns the objective.
func (a *Adjoint) Value(rates []float64) float64 {
	a.crew.forward(rates)
	parallel.For(len(a.ends), func(_, i int) { a.values[i] = a.ends[i].value(a.crew.sweeps[i], a.Smoothing) })
	return a.combine()
}

// Gradient sets dst to the gradient at the rates of the last call, which must have been to Value.
func (a *Adjoint) Gradient(dst []float64) {
	parallel.For(len(a.ends), func(_, i int) { a.ends[i].turn(a.crew.sweeps[i], a.Smoothing) })
	a.crew.backward(dst, a.weights)
}

// combine returns the members' joint value, and sets weights to its derivative by each.
func (a *Adjoint) combine() float64 {
	value := a.ph.combine(a.members, func(i int) float64 { return a.values[i] })
	switch {
	case a.ph.Over != Worst:
		for i, m := range a.members {
			a.weights[i] = m.weight
		}
	case a.Softness == 0 || value == 0:
		clear(a.weights)
		a.weights[floats.MinIdx(a.values)] = 1
	default:
		for i, v := range a.values {
			a.weights[i] = math.Pow(value/v, 1/a.Softness)
		}
		total := floats.Sum(a.weights)
		value *= math.Pow(total/float64(len(a.values)), -a.Softness)
		for i, v := range a.values {
			a.weights[i] *= value / (total * v)
		}
	}
	return value
}

func (e *end) value(s *sweep, smoothing Smoothing) float64 {
	s.unpack(e.wave, s.sheets, 0)
	out := e.detector.measure(e.wave)
	floats.AddScaled(out.P, smoothing.Background, e.background)
	value := out.Fisher()
	if smoothing.Quantum > 0 && e.wave.Tilt == nil {
		value += smoothing.Quantum * (e.wave.Quantum() - value)
	}
	return value
}

// turn uses up the outcomes that value left.
func (e *end) turn(s *sweep, smoothing Smoothing) {
	w, out, quantum := e.wave, &e.detector.out, smoothing.Quantum
	if w.Tilt != nil {
		// What tilt leaves is the least information over the tangents d − a·∂c/∂a. At the least, a has no gradient.
		mimic, _ := out.mimic()
		floats.AddScaled(out.DP, -mimic, out.DTilt)
		cmplxs.AddScaled(w.D, complex(-mimic, 0), w.Tilt)
		s.back, quantum = tangent{rotation: 1, tilt: -mimic}, 0
	}
	byP, byDP := out.P, out.DP
	for i, p := range out.P {
		var ratio float64
		if p > 0 {
			ratio = out.DP[i] / p
		}
		byP[i], byDP[i] = -ratio*ratio*(1-quantum), 2*ratio*(1-quantum)
	}
	overlap, bound := cmplxs.Dot(w.C, w.D), complex(4*quantum, 0)
	clear(s.costate)
	for entry, c := range w.C {
		order, i, d := entry/len(w.Q), entry%len(w.Q), w.D[entry]
		p, dp := complex(e.detector.gather(byP, order, i), 0), complex(e.detector.gather(byDP, order, i), 0)
		s.turn(order, i, c, d, p*c+(dp-bound*cmplx.Conj(overlap))*d, dp*c+bound*(d-overlap*c))
	}
}
