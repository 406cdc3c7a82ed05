package lattice

// A drive is what acts on the atoms besides the shaking. All of it enters H as a multiple of p.
type drive struct {
	omega, duration, sigma float64
	swept                  func(t float64) float64 // ∫ 2y dt
	acceleration, momentum float64
}

func newDrive(ph Physics, duration float64) drive {
	return drive{omega: ph.Omega, duration: duration, sigma: ph.SigmaP, swept: ph.Belt(duration).Swept}
}

// An exposure is the phase that a unit of momentum has gained up to some time, and its derivatives.
type exposure struct {
	phase    float64
	rotation float64 // by Ω, over Sagnac
	tilt     float64 // by the acceleration, over Sagnac
}

func (d *drive) at(t float64) exposure {
	swept, tilt := d.swept(t), -t*t/2
	phase := d.omega*swept + d.acceleration*tilt + 2*d.momentum*t
	if d.sigma > 0 {
		// An acceleration also moves a packet by −a·T/2. Differentiating at fixed final momentum takes that in.
		tilt += d.duration * t
	}
	return exposure{phase, swept / Sagnac, tilt / Sagnac}
}

// tiltSlope is d/(q·c) of the tilt's tangent at the start, which is the envelope's share of that move.
func (d *drive) tiltSlope() float64 {
	if d.sigma == 0 {
		return 0
	}
	return -d.duration / (4 * d.sigma * d.sigma) / Sagnac
}

func (e exposure) since(start exposure) exposure {
	return exposure{e.phase - start.phase, e.rotation - start.rotation, e.tilt - start.tilt}
}

// A tangent is the combination of Ω and acceleration that a sheet's d is the derivative by.
type tangent struct{ rotation, tilt float64 }

func (t tangent) of(e exposure) float64 { return t.rotation*e.rotation + t.tilt*e.tilt }

// tangents has one entry for each sheet of a state.
func (ph Physics) tangents() []tangent {
	if ph.RejectTilt {
		return []tangent{{rotation: 1}, {tilt: 1}}
	}
	return []tangent{{rotation: 1}}
}
