package analysis

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/metrology"
)

// A response is the probability of each bin as a function of Ω. That is smooth, so a polynomial through a few
// dozen simulations, at Chebyshev's points, gives it everywhere in a range.
type response struct {
	nodes []float64
	rows  [][]float64 // for each bin, its probability at the nodes; nil if no atom reaches it
	seen  []float64   // the sum of the rows
}

const (
	// maxFringes is the width of the widest range of Ω.
	maxFringes = 100
	// maxResponse bounds the numbers in a response.
	maxResponse = 1 << 26
	// impossible is the least probability of a bin: one stray atom must not veto every Ω.
	impossible = 1e-12
)

func (s subject) response(ctx context.Context, bins *Counts, over metrology.Interval) (*response, error) {
	if !(over.Low < over.High && over.Low >= -1 && over.High <= 1) {
		return nil, input.Errorf("the range of Ω must rise, within ±1 ω_r: it is %g to %g", over.Low, over.High)
	}
	if widest := maxFringes * s.fringe(); over.High-over.Low > widest {
		return nil, input.Errorf("the range of Ω is wider than the limit of %d fringes, or %.3g ω_r", maxFringes, widest)
	}
	s.Physics.RejectTilt = false
	b, err := newBinner(s.Final(), bins, s.Physics.Resolution, 0)
	if err != nil {
		return nil, err
	}
	known := map[float64][]float64{} // twice the intervals keep the nodes that there were
	for intervals := 16; intervals*len(bins.Atoms) <= maxResponse && intervals <= 64*maxFringes*2; intervals *= 2 {
		r := &response{nodes: make([]float64, intervals+1), rows: make([][]float64, len(bins.Atoms)), seen: make([]float64, intervals+1)}
		for j := range r.nodes {
			r.nodes[j] = (over.Low+over.High)/2 - (over.High-over.Low)/2*math.Cos(math.Pi*float64(j)/float64(intervals))
		}
		columns, err := mapOver(ctx, r.nodes, func(omega float64) ([]float64, error) {
			if p := known[omega]; p != nil {
				return p, nil
			}
			w, err := s.at(omega).final()
			if err != nil {
				return nil, err
			}
			p, _ := b.measure(w)
			return p, nil
		})
		if err != nil {
			return nil, err
		}
		for j, column := range columns {
			known[r.nodes[j]], r.seen[j] = column, floats.Sum(column)
			for bin, p := range column {
				if p > 0 && r.rows[bin] == nil {
					r.rows[bin] = make([]float64, len(r.nodes))
				}
				if p > 0 {
					r.rows[bin][j] = p
				}
			}
		}
		if r.roughness() < 1e-6 {
			return r, nil
		}
	}
	return nil, input.Errorf("the range of Ω is too wide for %d bins: narrow it, or join bins", len(bins.Atoms))
}

// signs are the weights of the barycentric formula at Chebyshev's points.
func (r *response) signs() []float64 {
	signs := make([]float64, len(r.nodes))
	for j := range signs {
		signs[j] = float64(1 - j%2*2)
	}
	signs[0] /= 2
	signs[len(signs)-1] /= 2
	return signs
}

// roughness sums the polynomials' two highest Chebyshev coefficients, which gauge their error.
func (r *response) roughness() (sum float64) {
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

// at returns the probabilities of the listed bins, or of all if there is no list, for an atom that lands in any bin.
func (r *response) at(omega float64, bins []int) []float64 {
	weights := r.signs()
	for j, node := range r.nodes {
		if weights[j] /= omega - node; math.Abs(weights[j]) > 1e200 {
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
		if p[i] = impossible; r.rows[bin] != nil {
			p[i] = max(floats.Dot(weights, r.rows[bin]), impossible)
		}
	}
	return p
}

// fisher is the information of one atom that is seen, in 1/ω_r².
func (r *response) fisher(omega float64) float64 {
	step := 1e-3 * (r.nodes[len(r.nodes)-1] - r.nodes[0]) / float64(len(r.nodes))
	dp := r.at(omega+step, nil)
	floats.Sub(dp, r.at(omega-step, nil))
	return metrology.Fisher(r.at(omega, nil), dp) / (4 * step * step)
}

// posterior applies Bayes' rule to a flat prior within the response's range.
func (r *response) posterior(atoms []float64, prior metrology.Interval) (*metrology.Posterior, error) {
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
	return metrology.NewPosterior(func(omega float64) float64 { return metrology.LogLikelihood(counts, r.at(omega, bins)) }, prior, max(int(cells), 32))
}
