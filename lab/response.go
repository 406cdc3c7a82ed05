package lab

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/chebyshev"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/task"
)

// A Response is the probability of each bin as a function of a sensor's parameter. That is smooth, so a polynomial
// through a few dozen simulations, at Chebyshev's points, gives it everywhere in a range.
type Response struct {
	nodes chebyshev.Nodes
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
	final := func(value float64) (*lattice.Wave, error) { return e.At(value).Final(ctx) }
	return respond(ctx, e, bins, over, 1e-6, final)
}

// SweptResponse is quicker than [NewResponse], and good enough for a plot. The sweep is the experiment's.
func SweptResponse(
	ctx context.Context, e task.Experiment, sweep *task.Sweep, bins lattice.Bins, over metrology.Interval,
) (*Response, error) {
	return respond(ctx, e, bins, over, 1e-3, func(value float64) (*lattice.Wave, error) { return sweep.At(value), nil })
}

func respond(ctx context.Context, e task.Experiment, bins lattice.Bins, over metrology.Interval, tolerance float64,
	waveAt func(value float64) (*lattice.Wave, error),
) (*Response, error) {
	w, err := waveAt(e.WorkingPoint())
	if err != nil {
		return nil, err
	}
	detector, err := NewDetector(e.Problem, w, bins)
	if err != nil {
		return nil, err
	}
	known := map[float64][]float64{}
	for intervals := 16; intervals*bins.Count <= maxResponse && intervals <= 128*maxFringes; intervals *= 2 {
		nodes := chebyshev.New(intervals, over.Low, over.High)
		columns, err := parallel.Map(ctx, nodes, func(value float64) ([]float64, error) {
			if p := known[value]; p != nil {
				return p, nil
			}
			w, err := waveAt(value)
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
		if r := tabulate(nodes, columns); r.roughness() < tolerance {
			return r, nil
		}
	}
	return nil, input.Errorf("the range of %s is too wide for %d bins: narrow it, or join bins",
		e.Sensor().Parameter.Quantity().Symbol, bins.Count)
}

func tabulate(nodes chebyshev.Nodes, columns [][]float64) *Response {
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

// roughness estimates the sum of the polynomials' errors.
func (r *Response) roughness() (sum float64) {
	for _, weights := range r.nodes.Tail() {
		for _, row := range r.rows {
			if row != nil {
				sum += math.Abs(floats.Dot(row, weights))
			}
		}
	}
	return sum
}

// At returns the probabilities of the listed bins, or of all if there is no list, for an atom that lands in any bin.
func (r *Response) At(value float64, bins []int) []float64 {
	weights := r.nodes.Weights(value)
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
