package count

import (
	"math"
	"sync"
)

// An order's profile is a Gaussian of unit RMS width, plus smooth rings that are common to all orders, plus Hermite
// terms along the axis that are its own. No term changes the number of atoms, their centre or their RMS radius.
// A rigid profile would not do: a flat top, such as a condensate's, would pass for saturation.
const (
	rings                  = 11
	ringSpacing, ringWidth = 0.4, 0.33

	profileReach = 4.8
	tableSize    = 1024 // of steps in the squared radius
	tableStep    = profileReach * profileReach / tableSize
)

type radial struct {
	gaussian float64
	rings    [rings]float64
}

// basis tabulates the Gaussian, with a height of 1, and the rings.
var basis = sync.OnceValue(func() *[tableSize + 1]radial {
	var table [tableSize + 1]radial
	var gaussian, moment, variance float64
	for i := range table {
		table[i].gaussian = math.Exp(-float64(i) * tableStep / 2)
		gaussian, moment = gaussian+table[i].gaussian, moment+table[i].gaussian*float64(i)
	}
	centred := func(i int) float64 { return float64(i) - moment/gaussian }
	for i := range table {
		variance += table[i].gaussian * centred(i) * centred(i)
	}
	for ring := range rings {
		bump := func(r float64) float64 { return math.Exp(-math.Pow((r-float64(ring)*ringSpacing)/ringWidth, 2) / 2) }
		var atoms, size float64
		for i := range table {
			r := math.Sqrt(float64(i) * tableStep)
			value := bump(r) + bump(-r)
			table[i].rings[ring], atoms, size = value, atoms+value, size+value*centred(i)
		}
		for i := range table {
			table[i].rings[ring] -= table[i].gaussian * (atoms/gaussian + size/variance*centred(i))
		}
	}
	return &table
})

// ringDeviation is the prior of a ring's height.
func ringDeviation(ring int) float64 {
	return 0.2 * math.Exp(-math.Pow(float64(ring)*ringSpacing, 2)/5)
}

// A profile tabulates the Gaussian, and its sum with the rings.
type profile [tableSize + 1]struct{ gaussian, round float64 }

func (p *profile) set(heights []parameter) {
	for i, terms := range basis() {
		p[i].gaussian, p[i].round = terms.gaussian, terms.gaussian
		for ring, value := range terms.rings {
			p[i].round += heights[ring].value * value
		}
	}
}

// A sample is an order's profile at one point of a cell.
type sample struct {
	cell, point     int
	entry           int     // the nearest in the tables
	a, b            float64 // in RMS widths from the centre
	value, byA, byB float64
	gaussian        float64
}

func hermite3(x float64) float64 { return x * (x*x - 3) }
func hermite4(x float64) float64 { return x*x*(x*x-6) + 3 }
func hermite5(x float64) float64 { return x * (x*x*(x*x-10) + 15) }
func hermite6(x float64) float64 { return x*x*(x*x*(x*x-15)+45) - 15 }

// hermites are the coefficients of an order's Hermite terms.
type hermites struct{ skew, kurtosis, kurtosisAcross, humps float64 }

// fill completes a sample within reach.
func (p *profile) fill(s *sample, h hermites) {
	a, b := s.a, s.b
	place := (a*a + b*b) * (1 / tableStep)
	below := min(int(place), tableSize-1)
	low, high, rest := &p[below], &p[below+1], place-float64(below)
	s.entry = int(place + 0.5)
	s.gaussian = low.gaussian + rest*(high.gaussian-low.gaussian)
	along := h.skew*hermite3(a) + h.kurtosis*hermite4(a) + h.humps*hermite6(a)
	hermite := s.gaussian * (along + h.kurtosisAcross*hermite4(b))
	s.value = low.round + rest*(high.round-low.round) + hermite
	slope := (high.round-low.round)*(2/tableStep) - hermite
	s.byA = a*slope + s.gaussian*(3*h.skew*(a*a-1)+4*h.kurtosis*hermite3(a)+6*h.humps*hermite5(a))
	s.byB = b*slope + s.gaussian*4*h.kurtosisAcross*hermite3(b)
}
