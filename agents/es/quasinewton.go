package es

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/lbfgs"
)

const (
	// A generation along a line is the parent, and steps that shorten from the longest by a ratio.
	lineMembers, longestStep, stepRatio = 32, 8, 0.75
	// quasiNewtonCopies is the float32s that it keeps for each parameter, nearly all in its history.
	quasiNewtonCopies = 256
)

// quasiNewton breeds two kinds of generation in turn. The first is a regular simplex about the parent: n + 1 small
// mutations that span the n parameters evenly, and so give the slope with no sampling error. The second lies along the
// direction that L-BFGS makes of the slopes so far, and its best member becomes the parent.
//
// It is stored with gob, which matches fields by name: keep the names.
type quasiNewton struct {
	Signs     []float64 // turn the simplex at random
	Slope     []float64
	Direction []float64 // of the line, and then the step that was taken
	History   lbfgs.History
	OnLine    bool // the generation is of the second kind
	Moved     bool // the parent has taken a step since Slope was measured, in the same stage

	noise, stiffness float64
	rng              *rand.Rand
	cosines          []float64 // √2·cos over one turn, in 4(n + 1) parts
	fall             []float64
}

// newQuasiNewton can take the parameters for a series of rates, and start from the curvature that is usual for those.
func newQuasiNewton(n int, s Settings, series bool, rng *rand.Rand) *quasiNewton {
	q := &quasiNewton{
		Signs: make([]float64, n), Slope: make([]float64, n), Direction: make([]float64, n),
		noise: s.Noise, rng: rng, cosines: make([]float64, 4*(n+1)), fall: make([]float64, n),
	}
	if series {
		q.stiffness = lbfgs.RateStiffness
	}
	for i := range q.cosines {
		q.cosines[i] = math.Sqrt2 * math.Cos(2*math.Pi*float64(i)/float64(len(q.cosines)))
	}
	return q
}

func (q *quasiNewton) breed(parent []float64) int {
	if q.OnLine {
		return lineMembers
	}
	if !q.Moved { // else the same simplex has the same bias, which drops out of the slope's change
		for i := range q.Signs {
			q.Signs[i] = float64(1 - 2*q.rng.IntN(2))
		}
	}
	return len(parent) + 1
}

func (q *quasiNewton) offspring(dst, parent []float64, k int) {
	if q.OnLine {
		floats.AddScaledTo(dst, parent, stepLength(k), q.Direction)
		return
	}
	copy(dst, parent)
	q.addCorner(dst, k, q.noise)
}

func stepLength(k int) float64 {
	if k == 0 {
		return 0
	}
	return longestStep * math.Pow(stepRatio, float64(k-1))
}

// addCorner adds a multiple of corner k of the simplex: a column of the discrete cosine transform, less its constant.
func (q *quasiNewton) addCorner(dst []float64, k int, scale float64) {
	at := 0
	for i, sign := range q.Signs {
		at += 2*k + 1
		if at >= len(q.cosines) {
			at -= len(q.cosines)
		}
		dst[i] += scale * sign * q.cosines[at]
	}
}

func (q *quasiNewton) selectFrom(returns, parent []float64, _ float64) {
	if q.OnLine {
		q.takeBest(returns, parent)
	} else {
		q.aim(returns)
	}
}

func (q *quasiNewton) aim(returns []float64) {
	copy(q.fall, q.Slope)
	clear(q.Slope)
	for k, value := range returns {
		q.addCorner(q.Slope, k, (value-returns[0])/(q.noise*float64(len(returns))))
	}
	if q.Moved {
		floats.Sub(q.fall, q.Slope)
		q.History.Add(q.Direction, q.fall)
	}
	q.OnLine, q.Moved = floats.Norm(q.Slope, 2) > 0, false
	if q.OnLine {
		q.History.Direction(q.Direction, q.Slope, q.fall, q.stiffness)
	}
}

func (q *quasiNewton) takeBest(returns, parent []float64) {
	best := floats.MaxIdx(returns)
	floats.Scale(stepLength(best), q.Direction)
	floats.Add(parent, q.Direction)
	q.OnLine, q.Moved = false, best > 0
	if !q.Moved {
		q.History = q.History[:0]
	}
}

// forget keeps the curvature, which changes less than the slope does.
func (q *quasiNewton) forget() { q.OnLine, q.Moved = false, false }
