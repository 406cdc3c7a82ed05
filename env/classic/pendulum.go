package classic

import (
	"math"

	"github.com/gyrogym/gyrogym/spaces"
)

const maxSwing = 8

// pendulum's state is (θ, θ̇), with θ from straight up.
var pendulum = system{
	largestReward: -16.3, // at the bottom, at full speed

	bound:   []float32{1, 1, maxSwing},
	action:  spaces.NewBox(1, -2, 2),
	spread:  state{math.Pi, 1},
	advance: advancePendulum,
	observe: func(dst []float32, s *state) {
		putAngle(dst, s[0])
		dst[2] = float32(s[1])
	},
}

// advancePendulum takes a semi-implicit Euler step of θ̈ = 3g/2·sin θ + 3u, for a rod of unit mass and length.
func advancePendulum(s *state, torque float64) (reward float64, terminated bool) {
	const g, dt = 10.0, 0.05
	theta, omega := s[0], s[1]
	tilt := wrap(theta)
	s[1] = clamp(omega+dt*(1.5*g*math.Sin(theta)+3*torque), maxSwing)
	s[0] = theta + dt*s[1]
	return -(tilt*tilt + 0.1*omega*omega + 0.001*torque*torque), false
}
