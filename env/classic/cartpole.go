package classic

import (
	"math"

	"github.com/gyrogym/gyrogym/spaces"
)

const (
	trackEnd = 2.4
	maxTilt  = 12 * math.Pi / 180
)

// cartPole's state and observation are (x, ẋ, θ, θ̇), with θ from the vertical.
var cartPole = system{
	largestReward: 1,

	bound:   []float32{2 * trackEnd, float32(math.Inf(1)), 2 * maxTilt, float32(math.Inf(1))},
	action:  spaces.Discrete{N: 2},
	spread:  state{0.05, 0.05, 0.05, 0.05},
	advance: advanceCartPole,
	observe: func(dst []float32, s *state) {
		for i, x := range s {
			dst[i] = float32(x)
		}
	},
}

// advanceCartPole takes an Euler step of the frictionless equations, for a pole of mass m and
// half-length l on a cart, of total mass M, under the force F:
//
//	θ̈ = (g·sin θ − f·cos θ) / (l·(4/3 − m·cos²θ/M)),   ẍ = f − m·l·θ̈·cos θ/M,   f = (F + m·l·θ̇²·sin θ)/M
func advanceCartPole(s *state, action float64) (reward float64, terminated bool) {
	const g, m, total, l, push, dt = 9.8, 0.1, 1.1, 0.5, 10.0, 0.02
	x, v, theta, omega := s[0], s[1], s[2], s[3]
	sin, cos := math.Sincos(theta)
	f := (push*(2*action-1) + m*l*omega*omega*sin) / total
	alpha := (g*sin - f*cos) / (l * (4.0/3 - m*cos*cos/total))
	*s = state{x + dt*v, v + dt*(f-m*l*alpha*cos/total), theta + dt*omega, omega + dt*alpha}
	return 1, math.Abs(s[0]) > trackEnd || math.Abs(s[2]) > maxTilt
}
