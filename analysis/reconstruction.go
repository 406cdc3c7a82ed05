package analysis

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/metrology"
)

// Experiments is how many a reconstruction simulates.
const Experiments = 32

// A Reconstruction is simulated experiments at a sensor's working point, with a prior of half a fringe.
// Its lists have an entry for each of Atoms.
type Reconstruction struct {
	Atoms      []float64
	Posteriors []*metrology.Posterior // of one experiment, as its atoms add up
	Width      []float64              // of the posterior, as a root mean square
	Error      []float64              // of its mean, likewise
	CramerRao  []float64

	BinWidth float64
	Fisher   float64 // that those bins keep, in the sensor's unit
}

func (s *Subject) reconstruct(ctx context.Context, response *lab.Response) (*Reconstruction, error) {
	sensor, truth, prior := s.Sensor(), s.WorkingPoint(), lab.Around(s.Problem, 0.25)
	p, fisher := response.At(truth, nil), response.Fisher(truth)
	r := &Reconstruction{BinWidth: lab.Bins(s.Experiment).Width, Fisher: fisher / (sensor.Scale * sensor.Scale)}
	lit, likely := litBins(p)
	// The posterior starts to narrow at about this many atoms.
	few := math.Pow(10, math.Floor(math.Log10(min(max(16/(fisher*sensor.Fringe*sensor.Fringe), 1), 1e6))))
	for _, atoms := range geometrically(7, few, 1000*few) {
		r.Atoms = append(r.Atoms, math.Round(atoms))
	}
	seeds := evenly(Experiments, 1, Experiments)
	runs, err := parallel.Map(ctx, seeds, func(seed float64) ([]*metrology.Posterior, error) {
		rng := rand.New(rand.NewPCG(uint64(seed), 2))
		counts, before := make([]float64, len(p)), 0.0
		var posteriors []*metrology.Posterior
		for _, atoms := range r.Atoms {
			for i, more := range metrology.Multinomial(rng, int(atoms-before), likely) {
				counts[lit[i]] += more
			}
			posterior, err := response.Posterior(counts, prior)
			if err != nil {
				return nil, err
			}
			posteriors, before = append(posteriors, posterior), atoms
		}
		return posteriors, nil
	})
	if err != nil {
		return nil, err
	}
	r.Posteriors = runs[0]
	for i, atoms := range r.Atoms {
		var variance, squaredError float64
		for _, run := range runs {
			mean, deviation := run[i].MeanStdDev()
			variance += deviation * deviation / Experiments
			squaredError += (mean - truth) * (mean - truth) / Experiments
		}
		r.Width = append(r.Width, math.Sqrt(variance))
		r.Error = append(r.Error, math.Sqrt(squaredError))
		r.CramerRao = append(r.CramerRao, metrology.CramerRao(fisher, atoms))
	}
	return r, nil
}
