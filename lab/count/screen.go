package count

import (
	"math"

	"github.com/gyrogym/gyrogym/internal/robust"
)

// A flaw is why a shot cannot be counted. Apart from the first two, it is worded for [shots.Flaw].
type flaw string

const (
	sound     flaw = "is sound"
	empty     flaw = ""
	misfit    flaw = "does not fit the orders"
	displaced flaw = "has moved too far to tell its orders apart"
)

// poorFit is the ratio of χ² to the usual one at which a shot is left out, and to 1 at which all of them are in doubt.
const poorFit = 3

// screen compares each shot with the others.
func (m *model) screen(all []measurement) []flaw {
	var seen []measurement
	for _, s := range all {
		if m.significant(s) > 0 {
			seen = append(seen, s)
		}
	}
	usual := func(value func(measurement) float64) float64 {
		values := make([]float64, len(seen))
		for i, s := range seen {
			values[i] = value(s)
		}
		return robust.Median(values)
	}
	usualTotal, usualMisfit := usual(m.significant), max(usual(func(s measurement) float64 { return s.misfit }), 1)
	usualWarmth := usual(func(s measurement) float64 { return s.warmth })
	var usualOwn [widthV + 1]float64
	for p := range usualOwn {
		usualOwn[p] = usual(func(s measurement) float64 { return s.own[p].value })
	}
	flaws := make([]flaw, len(all))
	for i, s := range all {
		departure := func(p int) float64 { return math.Abs(s.own[p].value - usualOwn[p]) }
		faint := m.significant(s) <= usualTotal/4
		warm := s.warmth > 2*usualWarmth+m.layout.height/4
		switch {
		case !(s.misfit < poorFit*usualMisfit) || warm:
			flaws[i] = misfit
		case faint:
			flaws[i] = empty
		case max(departure(widthU), departure(widthV)) > math.Log(1.7):
			flaws[i] = misfit
		case departure(shiftU) > 0.4*m.spacing():
			flaws[i] = displaced
		default:
			flaws[i] = sound
		}
	}
	return flaws
}

// significant returns a shot's atoms, or 0 if they are within its noise.
func (m *model) significant(s measurement) float64 {
	var total, variance float64
	for i, atoms := range s.atoms {
		if m.counted(i) {
			total, variance = total+atoms, variance+s.variance[i]
		}
	}
	if total > 3*math.Sqrt(variance) {
		return total
	}
	return 0
}
