package lattice

import "math"

// A drive is what acts on the atoms besides the shaking. All of it enters H as a multiple of p.
type drive struct {
	Apparatus
	duration float64
	swept    func(t float64) float64 // ∫ 2y dt
	detuning float64                 // the most that it adds to |φ̇|
}

func newDrive(a Apparatus, duration float64) drive {
	belt := a.Belt(duration)
	detuning := 4*math.Abs(a.Omega)*belt.Farthest() + 2*math.Abs(a.Acceleration)*duration + 4*math.Abs(a.Momentum)
	return drive{Apparatus: a, duration: duration, swept: belt.Swept, detuning: detuning}
}

// An exposure is the phase that a unit of momentum has gained up to some time, and its derivatives by Ω and a.
type exposure struct{ phase, rotation, acceleration float64 }

func (d *drive) at(t float64) exposure {
	swept, fall := d.swept(t), -t*t/2
	phase := d.Omega*swept + d.Acceleration*fall + 2*d.Momentum*t
	if d.SigmaP > 0 {
		// An acceleration also moves a packet by −a·T/2. Differentiating at fixed final momentum takes that in.
		fall += d.duration * t
	}
	return exposure{phase, swept, fall}
}

// envelopeSlope is ∂c/∂a over q·c at the start: the envelope's share of that move.
func (d *drive) envelopeSlope() float64 {
	if d.SigmaP == 0 {
		return 0
	}
	return -d.duration / (4 * d.SigmaP * d.SigmaP)
}

// shift is what the gauge transformation has taken off a packet's momenta. A plane wave's read-out does not see it.
func (d *drive) shift(t float64) float64 {
	if d.SigmaP == 0 {
		return 0
	}
	return d.Momentum - d.Acceleration*t/2
}

func (e exposure) since(start exposure) exposure {
	return exposure{e.phase - start.phase, e.rotation - start.rotation, e.acceleration - start.acceleration}
}

// A direction is the combination of parameters that a sheet's d is the derivative by.
type direction [Depth + 1]float64

func (d *direction) of(e exposure) float64 {
	return d[Rotation]*e.rotation + d[Acceleration]*e.acceleration
}

// directions has one entry for each sheet of a state. Along no direction, d evolves as c does, and can hold a partner.
func (s Start) directions() []direction {
	if s.Partner != nil || len(s.Tangents) == 0 {
		return make([]direction, 1)
	}
	directions := make([]direction, len(s.Tangents))
	for i, t := range s.Tangents {
		directions[i][t.Parameter] = 1 / t.Scale
	}
	return directions
}

// A response is what the actuator does over a stretch of constant φ̇: its lag φ − θ becomes decay·lag + gain·φ̇.
type response struct{ decay, gain float64 }

func (d *drive) response(time float64) response {
	if d.Bandwidth == 0 {
		return response{decay: 1}
	}
	settled := -math.Expm1(-d.Bandwidth * time)
	return response{1 - settled, settled / d.Bandwidth}
}
