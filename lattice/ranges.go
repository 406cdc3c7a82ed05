package lattice

import (
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A sample is the converged score of one case of the ranges.
type sample struct {
	Figures
	ph Physics
	// For each order, ∂P/√P. Its square is the order's share of the information from populations.
	signals map[int]float64
}

// A survey scores cases of one protocol, each once.
type survey struct {
	protocol Protocol
	scored   map[Physics]*sample
	worst    *sample
}

const mostCases = 5000

// scoreRanges doubles the cases until the figure under the physics' own read-out settles.
func scoreRanges(p Protocol, ph Physics) (Figures, error) {
	s := survey{protocol: p, scored: map[Physics]*sample{}}
	points, coarser := 17, math.NaN()
	if ph.OmegaRange > 0 && ph.DepthError > 0 {
		points = 9
	}
	for points < ph.omegaCases(p.Duration())/2 {
		points = 2*points - 1
	}
	for members := ph.members(points); len(members) <= mostCases; members = ph.members(points) {
		cases := make([]Physics, len(members))
		for i, m := range members {
			cases[i] = m.Physics
		}
		samples, err := s.score(cases)
		if err != nil {
			return Figures{}, err
		}
		if ph.Over == Worst {
			if samples, err = s.deepen(samples, points); err != nil {
				return Figures{}, err
			}
			members = make([]member, len(samples)) // the worst takes no weights
		}
		var figures Figures
		for k, figure := range figures.fields() {
			*figure = ph.combine(members, func(i int) float64 { return *samples[i].fields()[k] })
		}
		if math.Abs(figures.Fisher-coarser) <= s.tolerance(figures.Fisher) {
			return figures, nil
		}
		points, coarser = 2*points-1, figures.Fisher
	}
	return Figures{}, input.Errorf("%w over %d cases: narrow env.omega_range or env.depth_error", ErrNotConverged, mostCases)
}

func (s *survey) tolerance(fisher float64) float64 { return 1e-3*fisher + 1e-5*s.worst.Quantum + 1e-12 }

func (s *survey) score(cases []Physics) ([]*sample, error) {
	samples, errs := make([]*sample, len(cases)), make([]error, len(cases))
	parallel.For(len(cases), func(_, i int) {
		if samples[i] = s.scored[cases[i]]; samples[i] == nil {
			samples[i], errs[i] = newSample(s.protocol, cases[i])
		}
	})
	for i, x := range samples {
		if errs[i] != nil {
			return nil, fmt.Errorf("at depth %g and Ω = %g: %w", cases[i].Depth, cases[i].Omega, errs[i])
		}
		if s.scored[x.ph] = x; s.worst == nil || x.Fisher < s.worst.Fisher {
			s.worst = x
		}
	}
	return samples, nil
}

func newSample(p Protocol, ph Physics) (*sample, error) {
	result, err := converge(p, ph)
	if err != nil {
		return nil, err
	}
	x, out := &sample{result.Figures, ph, map[int]float64{}}, result.Wave.Measure(Physics{Readout: Orders})
	mimic, _ := out.mimic()
	for i, dp := range out.DP {
		if out.DTilt != nil {
			dp -= mimic * out.DTilt[i]
		}
		if out.P[i] > 0 {
			x.signals[i-result.Wave.Reach] = dp / math.Sqrt(out.P[i])
		}
	}
	return x, nil
}

// deepen looks for lower cases between evenly spaced samples, which come in lines of that many points.
// It returns them all, the worst of earlier calls included.
func (s *survey) deepen(samples []*sample, points int) ([]*sample, error) {
	var gaps [][2]*sample
	for i := range samples {
		if i%points > 0 {
			gaps = append(gaps, [2]*sample{samples[i-1], samples[i]})
		}
	}
	const halvings = 24
	for range halvings {
		gaps = slices.DeleteFunc(gaps, func(gap [2]*sample) bool { return !s.mayHideWorse(gap[0], gap[1]) })
		middles := make([]Physics, len(gaps))
		for i, gap := range gaps {
			middles[i] = gap[0].ph
			middles[i].Omega, middles[i].Depth = (gap[0].ph.Omega+gap[1].ph.Omega)/2, (gap[0].ph.Depth+gap[1].ph.Depth)/2
		}
		found, err := s.score(middles)
		if err != nil {
			return nil, err
		}
		for i, middle := range found {
			gaps = append(gaps, [2]*sample{middle, gaps[i][1]})
			gaps[i][1] = middle
		}
		samples = append(samples, found...)
	}
	return append(samples, s.worst), nil
}

// mayHideWorse reports whether the information may fall below the worst so far between two neighbours. Where an
// order's ∂P changes sign, its share drops out, and the darker the order is there, the narrower is that dip.
func (s *survey) mayHideWorse(a, b *sample) bool {
	if b.Fisher < a.Fisher {
		a, b = b, a
	}
	tolerance := s.tolerance(s.worst.Fisher)
	if a == s.worst && b.Fisher > a.Fisher+tolerance {
		return true
	}
	restA, restB := a.Fisher, b.Fisher
	for order := -maxReach; order <= maxReach; order++ {
		if x, y := a.signals[order], b.signals[order]; x*y < 0 {
			restA, restB = restA-x*x, restB-y*y
		}
	}
	return min(restA, restB) < s.worst.Fisher-tolerance
}
