package lattice

import (
	"math"
	"sort"

	"github.com/gyrogym/gyrogym/internal/input"
)

// MaxRows is the most points that a protocol may have.
const MaxRows = 2_000_000

const (
	maxDuration = 1000 // in 1/ω_r
	maxTravel   = 1e6  // ∫|φ̇| dt, in radians
)

// A Protocol is the lattice phase φ(t) in radians, unwrapped, and linear between its points.
// Its times start at 0 and increase; the last is the duration.
type Protocol struct{ Times, Phases []float64 }

// FromRates returns the protocol that starts at φ = 0 and holds each rate φ̇ for one step.
func FromRates(rates []float64, step float64) Protocol {
	p := Protocol{make([]float64, len(rates)+1), make([]float64, len(rates)+1)}
	for i, rate := range rates {
		p.Times[i+1], p.Phases[i+1] = float64(i+1)*step, p.Phases[i]+rate*step
	}
	return p
}

// Duration is the last time.
func (p Protocol) Duration() float64 { return p.Times[len(p.Times)-1] }

// At returns φ(t), which is constant outside the protocol.
func (p Protocol) At(t float64) float64 {
	switch i := sort.SearchFloat64s(p.Times, t); {
	case i == 0:
		return p.Phases[0]
	case i == len(p.Times):
		return p.Phases[i-1]
	default:
		return p.Phases[i] - p.rate(i-1)*(p.Times[i]-t)
	}
}

// Rates returns the mean of φ̇ over each of that many equal steps.
func (p Protocol) Rates(steps int) []float64 {
	rates, step := make([]float64, steps), p.Duration()/float64(steps)
	for i := range rates {
		rates[i] = (p.At(float64(i+1)*step) - p.At(float64(i)*step)) / step
	}
	return rates
}

func (p Protocol) rate(segment int) float64 {
	return (p.Phases[segment+1] - p.Phases[segment]) / (p.Times[segment+1] - p.Times[segment])
}

// Check reports what is wrong with p, and the index of the point at fault.
func (p Protocol) Check() (point int, err error) {
	switch {
	case len(p.Times) != len(p.Phases):
		return 0, input.Errorf("a protocol has %d times but %d phases", len(p.Times), len(p.Phases))
	case len(p.Times) < 2 || len(p.Times) > MaxRows:
		return 0, input.Errorf("a protocol needs from 2 to %d points, not %d", MaxRows, len(p.Times))
	case p.Times[0] != 0:
		return 0, input.Errorf("the first time is %g, not 0", p.Times[0])
	}
	var travel float64
	for i := 1; i < len(p.Times); i++ {
		travel += math.Abs(p.Phases[i] - p.Phases[i-1])
		switch {
		case !(p.Times[i] > p.Times[i-1]):
			return i, input.Errorf("times must increase, but %g follows %g", p.Times[i], p.Times[i-1])
		case p.Times[i] > maxDuration:
			return i, input.Errorf("the time %g is past the limit of %d recoil times", p.Times[i], maxDuration)
		case !(travel <= maxTravel) || math.IsInf(p.rate(i-1), 0):
			return i, input.Errorf("the phase %g is not finite, or has travelled past the limit of %g radians",
				p.Phases[i], maxTravel)
		}
	}
	return 0, nil
}
