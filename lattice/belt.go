package lattice

import "math"

// A Belt carries the atoms along y. In each cycle it speeds up, turns round about half time, and stops where it began.
type Belt struct {
	Speed, Acceleration, Duration float64
	Cycles                        int
}

// Belt returns the belt, fitted to a duration.
func (a Apparatus) Belt(duration float64) Belt {
	return Belt{Speed: a.BeltSpeed, Acceleration: a.BeltAcceleration, Duration: duration, Cycles: a.BeltCycles}
}

// Farthest is the greatest y.
func (b Belt) Farthest() float64 {
	y, _ := b.At(b.Duration / float64(2*max(b.Cycles, 1)))
	return y
}

// At returns y and ẏ at time t.
func (b Belt) At(t float64) (y, velocity float64) {
	_, y, velocity = b.motion(t)
	return y, velocity
}

// Swept is ∫ 2y dt up to time t: the phase that a unit of momentum gains from a unit of Ω.
func (b Belt) Swept(t float64) float64 {
	area, _, _ := b.motion(t)
	return 2 * area
}

// motion adds up the parabolas that start at each jump of the acceleration.
func (b Belt) motion(t float64) (area, y, velocity float64) {
	if b.Speed == 0 {
		return 0, 0, 0
	}
	ramp, period := b.Speed/b.Acceleration, b.Duration/float64(max(b.Cycles, 1))
	if done := min(math.Floor(t/period), float64(b.Cycles-1)); done > 0 {
		area, t = done*b.Speed*period/2*(period/2-ramp), t-done*period
	}
	for _, corner := range [...]struct{ time, jump float64 }{
		{0, 1}, {ramp, -1}, {period/2 - ramp, -1}, {period/2 + ramp, 1}, {period - ramp, 1}, {period, -1},
	} {
		if s := t - corner.time; s > 0 {
			v := corner.jump * b.Acceleration * s
			velocity += v
			y += v * s / 2
			area += v * s * s * (1.0 / 6)
		}
	}
	return area, y, velocity
}
