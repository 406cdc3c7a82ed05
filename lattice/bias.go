package lattice

import (
	"math"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Biased returns the protocol that does, with a parameter greater by bias, what p does in the apparatus.
// Ω and a enter H only through θ̇/2 + 2Ωy − a·t, so the lattice's motion can make up for them.
func (p Protocol) Biased(a Apparatus, parameter Parameter, bias float64) (Protocol, error) {
	if parameter != Rotation && parameter != Acceleration {
		return p, input.Errorf("no motion of the lattice makes up for its %s", parameter.Quantity().Name)
	}
	belt := a.Belt(p.Duration())
	added := func(t float64) float64 {
		phase, rate := t*t, 2*t
		if parameter == Rotation {
			y, _ := belt.At(t)
			phase, rate = -2*belt.Swept(t), -4*y
		}
		if a.Bandwidth > 0 {
			phase += rate / a.Bandwidth // φ leads θ by the actuator's lag
		}
		return bias * phase
	}
	const longest = 1.0 / 128 // of a row, along which what is added is all but straight
	biased := Protocol{Times: []float64{0}, Phases: []float64{p.Phases[0]}}
	for i, end := range p.Times[1:] {
		length := end - p.Times[i]
		parts := math.Ceil(length / longest)
		for left := parts - 1; left >= 0; left-- {
			early := length * left / parts
			biased.Times = append(biased.Times, end-early)
			biased.Phases = append(biased.Phases, p.Phases[i+1]-early*p.rate(i)+added(end-early))
		}
	}
	_, err := biased.Check()
	return biased, err
}
