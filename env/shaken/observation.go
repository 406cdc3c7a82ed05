package shaken

import (
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/spaces"
)

// An observation is P₋₃ … P₃, y/40 and p_y/4. The full one goes on with the share of the episode that has passed,
// P₋₆ … P₆, and the real and imaginary parts of each coherence from c̄₋₆·c₋₅ to c̄₅·c₆.
const (
	paperReach, observedReach = 3, 6

	beltAt        = 2*paperReach + 1
	timeAt        = beltAt + 2
	populationsAt = timeAt + 1
	coherencesAt  = populationsAt + 2*observedReach + 1
	fullLength    = coherencesAt + 4*observedReach
)

type observer struct {
	space spaces.Box
	belt  [][2]float32 // the belt's features at each tick
	obs   []float32
}

func newObserver(m Model) observer {
	length := timeAt
	if m.Observation == "full" {
		length = fullLength
	}
	o := observer{space: spaces.NewBox(length, 0, 1), obs: make([]float32, length)}
	for i := coherencesAt; i < length; i++ {
		o.space.Low[i] = -1
	}
	times, belt := m.TimeGrid(), m.Problem.Belt(m.Duration)
	for tick := range times.Steps + 1 {
		y, velocity := belt.At(float64(tick) * times.Step)
		features := [2]float32{float32(y / 40), float32(velocity / 2 / 4)}
		for i, x := range features {
			o.space.Low[beltAt+i] = min(o.space.Low[beltAt+i], x)
			o.space.High[beltAt+i] = max(o.space.High[beltAt+i], x)
		}
		o.belt = append(o.belt, features)
	}
	return o
}

func (o *observer) observe(moments *lattice.Moments, tick int) []float32 {
	populations := func(dst []float32, reach int) {
		for i := range 2*reach + 1 {
			dst[i] = moments.Population(i - reach)
			if dst[i] > 1 { // by rounding
				dst[i] = 1
			}
		}
	}
	populations(o.obs, paperReach)
	o.obs[beltAt], o.obs[beltAt+1] = o.belt[tick][0], o.belt[tick][1]
	if len(o.obs) == fullLength {
		o.obs[timeAt] = float32(tick) / float32(len(o.belt)-1)
		populations(o.obs[populationsAt:], observedReach)
		for i := range 2 * observedReach {
			o.obs[coherencesAt+2*i], o.obs[coherencesAt+2*i+1] = moments.Coherence(i - observedReach)
		}
	}
	return o.obs
}
