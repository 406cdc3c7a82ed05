package twin

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/metrology"
)

// Stability is the overlapping Allan deviation of a detector's force-free signal.
type Stability struct {
	Times []float64 `json:"allan_times"` // τ, in seconds
	Allan []float64 `json:"allan"`       // in the detector's units
	// AllanExponent is the power of τ that fits it: −0.5 for white noise.
	AllanExponent float64 `json:"allan_exponent"`
	// Turn is the first τ at which drift is as large as the white noise, beyond doubt, or nil.
	Turn *float64 `json:"allan_turn"`
	// Drift is how far the mean of one run may lie from that of the next, in the detector's units: the Allan
	// deviation beyond the turn, carried on to the run's length as a random walk. Without a turn it is zero.
	Drift float64 `json:"drift"`
}

func stability(readings []float64, cycle float64) (s Stability) {
	var logTimes, logAllan, freedoms []float64
	for m := 1; m <= len(readings)/4; m = max(m+1, m*3/2) {
		tau, allan := float64(m)*cycle, metrology.OverlappingAllan(readings, m)
		s.Times, s.Allan = append(s.Times, tau), append(s.Allan, allan)
		if allan == 0 {
			continue
		}
		// For white noise the estimate has about 1.5·n/m degrees of freedom.
		freedom := 1.5 * float64(len(readings)) / float64(m)
		logTimes, logAllan = append(logTimes, math.Log(tau)), append(logAllan, math.Log(allan))
		freedoms = append(freedoms, freedom)
		white := s.Allan[0] / math.Sqrt(float64(m))
		if s.Turn == nil && allan > white*max(math.Sqrt2, 1+4/math.Sqrt(2*freedom)) {
			s.Turn = &tau
		}
		if s.Turn != nil {
			s.Drift = max(allan, s.Drift)
		}
	}
	s.Drift *= math.Sqrt(float64(len(readings)) * cycle / s.Times[len(s.Times)-1])
	if len(logTimes) > 1 {
		_, s.AllanExponent = stat.LinearRegression(logTimes, logAllan, freedoms, false)
	}
	return s
}
