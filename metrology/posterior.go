package metrology

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"
)

// A Posterior is the probability density of one parameter, linear between its points.
type Posterior struct {
	At, Density []float64 // rising, and closest where the density is large

	cumulative []float64
}

// A Peak is a separate maximum of a posterior.
type Peak struct {
	At   float64 `json:"at"`
	Mass float64 `json:"probability"`
}

const (
	// negligible is how far the logarithm of a density may lie below the greatest before it stops mattering.
	negligible = 25
	// flat is the largest step, and eight times the largest bend, that the logarithm may take
	// between points that matter.
	flat = 0.25
	// maxHalvings takes a cell below the precision of its ends.
	maxHalvings = 48
)

type sample struct{ at, log float64 }

// NewPosterior applies Bayes' rule to a flat prior, in logarithms. It starts from the given number of
// equal cells, which must resolve the model's fringes but not the posterior's peaks: it halves cells wherever
// a peak could hide, until each peak is resolved, however many measurements have narrowed it.
func NewPosterior(logLikelihood func(x float64) float64, prior Interval, cells int) (*Posterior, error) {
	if !(prior.Low < prior.High) || math.IsInf(prior.High-prior.Low, 0) {
		return nil, errors.New("the prior must be a finite range from low to high")
	}
	best := math.Inf(-1)
	evaluate := func(x float64) sample {
		log := logLikelihood(x)
		best = max(best, log)
		return sample{x, log}
	}
	points := make([]sample, max(cells, 4)+1)
	for i := range points {
		points[i] = evaluate(prior.Low + (prior.High-prior.Low)*float64(i)/float64(len(points)-1))
	}
	for range maxHalvings {
		if math.IsNaN(best) || math.IsInf(best, 0) {
			return nil, errors.New("the measurements have no finite likelihood within the prior")
		}
		finer := append(make([]sample, 0, 2*len(points)), points[0])
		for i, right := range points[1:] {
			left := points[i]
			top := max(left.log, right.log)
			bulge := max(bend(points, i), bend(points, i+1)) * (right.at - left.at) * (right.at - left.at)
			rough := math.Abs(left.log-right.log) > flat*max(1, best-top) || bulge > flat/8
			middle := (left.at + right.at) / 2
			if rough && top+bulge > best-negligible && left.at < middle && middle < right.at {
				finer = append(finer, evaluate(middle))
			}
			finer = append(finer, right)
		}
		if len(finer) == len(points) {
			break
		}
		points = finer
	}
	return normalise(points, best), nil
}

// bend is minus half the second derivative at point i. A parabola rises above a chord by a quarter of
// it times the chord's square.
func bend(points []sample, i int) float64 {
	i = min(max(i, 1), len(points)-2)
	a, b, c := points[i-1], points[i], points[i+1]
	if curve := ((b.log-a.log)/(b.at-a.at) - (c.log-b.log)/(c.at-b.at)) / (c.at - a.at); curve > 0 {
		return curve
	}
	return 0
}

func normalise(points []sample, best float64) *Posterior {
	n := len(points)
	p := &Posterior{make([]float64, n), make([]float64, n), make([]float64, n)}
	for i, s := range points {
		p.At[i], p.Density[i] = s.at, math.Exp(s.log-best)
		if i > 0 {
			p.cumulative[i] = p.cumulative[i-1] + (p.At[i]-p.At[i-1])*(p.Density[i]+p.Density[i-1])/2
		}
	}
	total := p.cumulative[n-1]
	for i := range points {
		p.Density[i] /= total
		p.cumulative[i] /= total
	}
	return p
}

// MeanStdDev returns the posterior's mean and standard deviation.
func (p *Posterior) MeanStdDev() (mean, deviation float64) {
	expect := func(f func(x float64) float64) (sum float64) {
		for i := 1; i < len(p.At); i++ {
			sum += (p.At[i] - p.At[i-1]) * (p.Density[i]*f(p.At[i]) + p.Density[i-1]*f(p.At[i-1])) / 2
		}
		return sum
	}
	mean = expect(func(x float64) float64 { return x })
	return mean, math.Sqrt(expect(func(x float64) float64 { return (x - mean) * (x - mean) }))
}

// Credible returns the interval that leaves equal probability on both sides, at a level such as 0.95.
func (p *Posterior) Credible(level float64) Interval {
	quantile := func(q float64) float64 {
		i := min(max(sort.SearchFloat64s(p.cumulative, q), 1), len(p.At)-1)
		return p.At[i-1] + (p.At[i]-p.At[i-1])*(q-p.cumulative[i-1])/(p.cumulative[i]-p.cumulative[i-1])
	}
	return Interval{quantile((1 - level) / 2), quantile((1 + level) / 2)}
}

// Peaks returns the maxima that hold at least minMass of the probability, the most probable first. Two are
// separate if the density between them falls below half of both.
func (p *Posterior) Peaks(minMass float64) []Peak {
	var peaks []Peak
	start, top, valley := 0, 0, 0
	finish := func(end int) {
		if mass := p.cumulative[end] - p.cumulative[start]; mass >= minMass {
			peaks = append(peaks, Peak{p.At[top], mass})
		}
	}
	for i, density := range p.Density {
		switch floor := p.Density[valley]; {
		case density > 2*floor && p.Density[top] > 2*floor:
			finish(valley)
			start, top, valley = valley, i, i
		case density > p.Density[top]:
			top, valley = i, i
		case density < floor:
			valley = i
		}
	}
	finish(len(p.At) - 1)
	slices.SortStableFunc(peaks, func(a, b Peak) int { return cmp.Compare(b.Mass, a.Mass) })
	return peaks
}
