package task

import "github.com/gyrogym/gyrogym/lattice"

// The values of Ranges.Over.
const (
	Mean  = "mean"
	Worst = "worst"
)

// Ranges say how far the apparatus may be from its settings.
type Ranges struct {
	OmegaRange float64 `range:"[0,0.01]" si:"rotation" help:"score over Ω₀ ± this"`
	DepthError float64 `range:"[0,0.5]" help:"score over depths within ± this share of the depth"`
	Over       string  `choices:"mean,worst" help:"how the scores over those ranges are combined"`
}

// A Place lies within the ranges: from −1 to 1 along that of Ω, and along that of the depth.
type Place [2]float64

// widths are those of the ranges, in the order of a place.
func (r Ranges) widths() [2]float64 { return [2]float64{r.OmegaRange, r.DepthError} }

func (c Conditions) at(x Place) lattice.Apparatus {
	a := c.Apparatus
	a.Omega += x[0] * c.OmegaRange
	a.Depth *= 1 + x[1]*c.DepthError
	return a
}

// Drawn returns p at one place of its ranges, and without them.
func (p Problem) Drawn(x Place) Problem {
	p.Apparatus = p.at(x)
	return p.Nominal()
}

// omegaCases samples the range of Ω so that paths with the momenta ±8 gain half a radian from one case to the next.
func (p Problem) omegaCases() int {
	return int(2 * p.OmegaRange * 16 * p.Belt(p.Duration).Swept(p.Duration) / 0.5)
}

// An ensemble is evenly spaced cases of the ranges. The nominal case is the middle one.
type ensemble struct {
	places  []Place
	weights []float64 // of the trapezoidal rule
	worst   bool
}

// ensemble takes an odd count of points for each range, ends included. A range of no width gets one.
func (r Ranges) ensemble(points [2]int) ensemble {
	e := ensemble{worst: r.Over == Worst}
	omegas, omegaWeights := r.axis(0, points[0])
	depths, depthWeights := r.axis(1, points[1])
	for i, omega := range omegas {
		for j, depth := range depths {
			e.places = append(e.places, Place{omega, depth})
			e.weights = append(e.weights, omegaWeights[i]*depthWeights[j])
		}
	}
	return e
}

func (r Ranges) axis(axis, points int) (at, weights []float64) {
	if r.widths()[axis] == 0 {
		return []float64{0}, []float64{1}
	}
	for i := range points {
		at, weights = append(at, 2*float64(i)/float64(points-1)-1), append(weights, 1/float64(points-1))
	}
	weights[0] /= 2
	weights[points-1] /= 2
	return at, weights
}

// cases returns the apparatus at each place of a search's ensemble.
func (c Conditions) cases(grid Grid) (ensemble, []lattice.Apparatus) {
	e := c.ensemble([2]int{grid.Cases, grid.Cases})
	cases := make([]lattice.Apparatus, len(e.places))
	for i, x := range e.places {
		cases[i] = c.at(x)
	}
	return e, cases
}

// combine is the mean or the worst of a value for each case.
func (e *ensemble) combine(values []float64) (total float64) {
	for i, weight := range e.weights {
		switch {
		case !e.worst:
			total += weight * values[i]
		case i == 0 || values[i] < total:
			total = values[i]
		}
	}
	return total
}
