package analysis

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/analysis/full2d"
	"github.com/gyrogym/gyrogym/task"
)

// A Plane is a solution in two dimensions, beside the one-dimensional model's at the same Ω and depth.
type Plane struct {
	*full2d.Result
	Check *BeltCheck
	Model *task.Result
	// The model's distribution on the solver's momenta, and for a packet its final density.
	ModelMomentum []float64
	ModelDensity  Curve
	// The total variation between the 2D distribution of momentum along x and the model's, or the leading component's.
	ModelDistance, LeadingDistance float64
}

// Beside compares a solution of the summary's protocol and problem with the one-dimensional model.
func (s *Summary) Beside(ctx context.Context, solved *full2d.Result) (*Plane, error) {
	model, err := task.Score(ctx, s.Protocol, s.Nominal().Alone())
	if err != nil {
		return nil, err
	}
	check, err := CheckBelt(ctx, s.Problem, solved.Belt)
	if err != nil {
		return nil, err
	}
	p := &Plane{Result: solved, Check: check, Model: model}
	at, w := solved.Momentum.At, model.Wave.Interpolated(16)
	p.ModelMomentum = make([]float64, len(at))
	for i, momentum := range at {
		order, point := int(math.Floor(momentum/2+0.5)), 0
		if len(w.Q) > 1 {
			point = int(math.Round((momentum - 2*float64(order) - w.Q[0]) / (w.Q[1] - w.Q[0])))
		}
		if order >= -w.Reach && order <= w.Reach && point >= 0 && point < len(w.Q) {
			p.ModelMomentum[i] = square(w.C[w.Entry(order, point)])
		}
	}
	floats.Scale(1/floats.Sum(p.ModelMomentum), p.ModelMomentum)
	p.ModelDistance = floats.Distance(solved.Momentum.All, p.ModelMomentum, 1) / 2
	p.LeadingDistance = floats.Distance(solved.Momentum.All, solved.Momentum.Leading, 1) / 2
	if s.SigmaP > 0 {
		film, err := newFilm(ctx, model.Experiment, 2)
		if err != nil {
			return nil, err
		}
		p.ModelDensity = Curve{film.X, film.Density[1]}
	}
	return p, nil
}

// JSON returns the figures as commands print them.
func (p *Plane) JSON() map[string]any {
	object := map[string]any{
		"belt": p.Check, "belt_sigma_p": p.Belt.SigmaP, "schmidt_weights": p.Weights, "fell_off": p.FellOff,
		"distance_from_1d": p.ModelDistance, "distance_from_leading": p.LeadingDistance,
	}
	for key, fisher := range p.Fisher {
		object[key] = fisher
	}
	return object
}
