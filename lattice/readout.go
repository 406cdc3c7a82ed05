package lattice

import (
	"fmt"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// A Readout is what is measured of each atom. The zero value is momentum, ideally resolved.
type Readout struct {
	Orders     bool    // only its order is told
	Resolution float64 // if not 0, a camera blurs momentum with a Gaussian of this width, whatever Orders says
	// Noise is what counting adds to the variance of each order's population, times the number of atoms: σ²/N.
	// It bears only on populations.
	Noise float64
}

// Resolved reports whether r is momentum, ideally resolved.
func (r Readout) Resolved() bool { return r.Resolution == 0 && !r.Orders }

func (r Readout) String() string {
	switch {
	case r.Resolution > 0:
		return fmt.Sprintf("camera of resolution %g", r.Resolution)
	case r.Orders:
		return "order populations"
	}
	return "momentum, ideally resolved"
}

// Outcomes is the distribution of one atom's measurement.
type Outcomes struct {
	*Detector
	P  []float64
	DP [][]float64 // its derivative by each tangent
}

// Measure returns the distribution of outcomes under a read-out. In a search it is valid until the next call.
func (w *Wave) Measure(r Readout) *Outcomes {
	if !w.reused {
		return newDetector(w, r).Measure(w)
	}
	if w.detector == nil || w.detector.readout != r {
		w.detector = newDetector(w, r)
		w.outcomes = w.detector.newOutcomes(len(w.D))
	}
	w.detector.measure(w.outcomes, w)
	return w.outcomes
}

// Information returns the entry j, k of the classical Fisher information matrix, Σ ∂_jP·∂_kP/(P + noise).
func (o *Outcomes) Information(j, k int) (sum float64) {
	a, b := o.DP[j], o.DP[k]
	for i, p := range o.P {
		if variance := p + o.Noise; variance > 0 {
			sum += a[i] * b[i] / variance
		}
	}
	return sum
}

// AddBackground adds to P the outcomes of a packet that has this population in every order. It is for a search's wave.
func (o *Outcomes) AddBackground(population float64) { floats.AddScaled(o.P, population, o.uniform()) }

// uniformOutcomes returns, when first called, those of a packet with a population of 1 in every order.
func (d *Detector) uniformOutcomes(envelope []float64, entries int) func() []float64 {
	return sync.OnceValue(func() []float64 {
		flat := &Wave{C: make([]complex128, entries)}
		for entry := range flat.C {
			flat.C[entry] = complex(envelope[entry%len(envelope)], 0)
		}
		out := d.newOutcomes(0)
		d.measure(out, flat)
		return out.P
	})
}
