package classic

import (
	"math"

	"github.com/gyrogym/gyrogym/spaces"
)

const maxShoulderSpeed, maxElbowSpeed = 4 * math.Pi, 9 * math.Pi

// acrobot's state is (θ₁, θ₂, θ̇₁, θ̇₂): the first link from straight down, and the second from the first.
var acrobot = system{
	largestReward: -1,

	bound:   []float32{1, 1, 1, 1, maxShoulderSpeed, maxElbowSpeed},
	action:  spaces.Discrete{N: 3},
	spread:  state{0.1, 0.1, 0.1, 0.1},
	advance: advanceAcrobot,
	observe: func(dst []float32, s *state) {
		putAngle(dst, s[0])
		putAngle(dst[2:], s[1])
		dst[4], dst[5] = float32(s[2]), float32(s[3])
	},
}

// advanceAcrobot takes one Runge-Kutta step. The task ends when the tip is a link's length above the pivot.
func advanceAcrobot(s *state, action float64) (reward float64, terminated bool) {
	const dt = 0.2
	torque := action - 1
	k1 := acrobotRates(*s, torque)
	k2 := acrobotRates(s.plus(dt/2, k1), torque)
	k3 := acrobotRates(s.plus(dt/2, k2), torque)
	k4 := acrobotRates(s.plus(dt, k3), torque)
	next := s.plus(dt/6, k1.plus(2, k2).plus(2, k3).plus(1, k4))
	*s = state{wrap(next[0]), wrap(next[1]), clamp(next[2], maxShoulderSpeed), clamp(next[3], maxElbowSpeed)}
	if -math.Cos(s[0])-math.Cos(s[0]+s[1]) > 1 {
		return 0, true
	}
	return -1, false
}

// acrobotRates solves Lagrange's equations M(θ)·θ̈ = f(θ, θ̇) for two links of unit mass, length and
// moment of inertia, each with its centre of mass at its middle.
func acrobotRates(s state, torque float64) state {
	const g = 9.8
	sin2, cos2 := math.Sincos(s[1])
	m11, m12, m22 := 3.5+cos2, 1.25+cos2/2, 1.25
	outerWeight := g / 2 * math.Sin(s[0]+s[1])
	f1 := sin2*s[3]*(s[2]+s[3]/2) - 1.5*g*math.Sin(s[0]) - outerWeight
	f2 := torque - sin2*s[2]*s[2]/2 - outerWeight
	det := m11*m22 - m12*m12
	return state{s[2], s[3], (m22*f1 - m12*f2) / det, (m11*f2 - m12*f1) / det}
}

func (s state) plus(h float64, rates state) state {
	return state{s[0] + h*rates[0], s[1] + h*rates[1], s[2] + h*rates[2], s[3] + h*rates[3]}
}
