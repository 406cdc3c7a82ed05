package lab

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/task"
)

// A Response is the probability of each bin as a function of a sensor's parameter. That is smooth, so a polynomial
// through a few dozen simulations, at Chebyshev's points, gives it everywhere in a range (Berrut and Trefethen,
// "Barycentric Lagrange interpolation", 2004).
type Response struct {
	nodes []float64
	rows  [][]float64 // for each bin, its probability at the nodes; nil if no atom reaches it
	seen  []float64   // the sum of the rows
}

const (
	// The width of a range, in fringes. In a narrower one, rounding would hide the change.
	minFringes, maxFringes = 1e-6, 100
	// maxResponse bounds the numbers in a response.
	maxResponse = 1 << 26
	// Impossible is the least probability of a bin: one stray atom must not veto every value.
	Impossible = 1e-12
)

// Around is the range of that many fringes on either side of a sensor's working point.
func Around(p task.Problem, fringes float64) metrology.Interval {
	limits, width := p.Sensor().Parameter.Quantity(), fringes*p.Sensor().Fringe
	centre := p.WorkingPoint()
	return metrology.Interval{Low: max(centre-width, limits.Low), High: min(centre+width, limits.High)}
}

func checkRange(sensor *task.Sensor, over metrology.Interval) error {
	q, fringes := sensor.Parameter.Quantity(), (over.High-over.Low)/sensor.Fringe
	switch {
	case !(over.Low < over.High && over.Low >= q.Low && over.High <= q.High):
		return input.Errorf("the range of %s must rise, within %g to %g %s: it is %g to %g",
			q.Symbol, q.Low, q.High, q.Unit, over.Low, over.High)
	case fringes > maxFringes:
		return input.Errorf("the range of %s is wider than the limit of %d fringes, or %.3g %s",
			q.Symbol, maxFringes, maxFringes*sensor.Fringe, q.Unit)
	case fringes < minFringes:
		return input.Errorf("the range of %s is too narrow: the limit is %g fringes, or %.3g %s",
			q.Symbol, minFringes, minFringes*sensor.Fringe, q.Unit)
	}
	return nil
}

// NewResponse simulates a sensor's experiment over a range. Its camera, if it has one, blurs the bins.
func NewResponse(
	ctx context.Context, e task.Experiment, bins lattice.Bins, over metrology.Interval,
) (*Response, error) {
	if err := checkRange(e.Sensor(), over); err != nil {
		return nil, err
	}
	e.Problem = e.Alone()
	detector, _, err := Detect(ctx, e, bins)
	if err != nil {
		return nil, err
	}
	known := map[float64][]float64{} // twice the intervals keep the nodes that there were
	for intervals := 16; intervals*bins.Count <= maxResponse && intervals <= 128*maxFringes; intervals *= 2 {
		nodes := make([]float64, intervals+1)
		for j := range nodes {
			nodes[j] = (over.Low+over.High)/2 - (over.High-over.Low)/2*math.Cos(math.Pi*float64(j)/float64(intervals))
		}
		columns, err := parallel.Map(ctx, nodes, func(value float64) ([]float64, error) {
			if p := known[value]; p != nil {
				return p, nil
			}
			w, err := e.At(value).Final(ctx)
			if err != nil {
				return nil, err
			}
			return detector.Measure(w).P, nil
		})
		if err != nil {
			return nil, err
		}
		for j, column := range columns {
			known[nodes[j]] = column
		}
		if r := tabulate(nodes, columns); r.roughness() < 1e-6 {
			return r, nil
		}
	}
	return nil, input.Errorf("the range of %s is too wide for %d bins: narrow it, or join bins",
		e.Sensor().Parameter.Quantity().Symbol, bins.Count)
}

func tabulate(nodes []float64, columns [][]float64) *Response {
	r := &Response{nodes: nodes, rows: make([][]float64, len(columns[0])), seen: make([]float64, len(nodes))}
	for j, column := range columns {
		r.seen[j] = floats.Sum(column)
		for bin, p := range column {
			if p <= 0 {
				continue
			}
			if r.rows[bin] == nil {
				r.rows[bin] = make([]float64, len(nodes))
			}
			r.rows[bin][j] = p
		}
	}
	return r
}

// signs are the weights of the barycentric formula at Chebyshev's points.
func (r *Response) signs() []float64 {
	signs := make([]float64, len(r.nodes))
	for j := range signs {
		signs[j] = float64(1 - j%2*2)
	}
	signs[0] /= 2
	signs[len(signs)-1] /= 2
	return signs
}

// roughness sums the polynomials' two highest Chebyshev coefficients, which estimate their error.
func (r *Response) roughness() (sum float64) {
	n := float64(len(r.nodes) - 1)
	last, before := r.signs(), r.signs()
	for j := range before {
		before[j] *= 2 * math.Cos(math.Pi*float64(j)/n)
	}
	for _, row := range r.rows {
		if row != nil {
			sum += (math.Abs(floats.Dot(row, last)) + math.Abs(floats.Dot(row, before))) / n
		}
	}
	return sum
}

// At returns the probabilities of the listed bins, or of all if there is no list, for an atom that lands in any bin.
func (r *Response) At(value float64, bins []int) []float64 {
	weights := r.signs()
	for j, node := range r.nodes {
		weights[j] /= value - node
		if math.Abs(weights[j]) > 1e200 {
			clear(weights)
			weights[j] = 1
			break
		}
	}
	floats.Scale(1/floats.Dot(weights, r.seen), weights)
	p := make([]float64, len(bins))
	if bins == nil {
		p = make([]float64, len(r.rows))
	}
	for i := range p {
		bin := i
		if bins != nil {
			bin = bins[i]
		}
		p[i] = Impossible
		if r.rows[bin] != nil {
			p[i] = max(floats.Dot(weights, r.rows[bin]), Impossible)
		}
	}
	return p
}

// Fisher is the information of one atom that is seen, in the inverse square of the recoil unit.
func (r *Response) Fisher(value float64) float64 {
	step := 1e-3 * (r.nodes[len(r.nodes)-1] - r.nodes[0]) / float64(len(r.nodes))
	dp := r.At(value+step, nil)
	floats.Sub(dp, r.At(value-step, nil))
	return metrology.Fisher(r.At(value, nil), dp) / (4 * step * step)
}

// Posterior applies Bayes' rule to a flat prior within the response's range.
func (r *Response) Posterior(atoms []float64, prior metrology.Interval) (*metrology.Posterior, error) {
	var (
		bins   []int
		counts []float64
	)
	for bin, n := range atoms {
		if n > 0 {
			bins, counts = append(bins, bin), append(counts, n)
		}
	}
	cells := 4 * float64(len(r.nodes)) * (prior.High - prior.Low) / (r.nodes[len(r.nodes)-1] - r.nodes[0])
	likelihood := func(value float64) float64 { return metrology.LogLikelihood(counts, r.At(value, bins)) }
	return metrology.NewPosterior(likelihood, prior, max(int(cells), 32))
}
