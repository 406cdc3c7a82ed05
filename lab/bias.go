package lab

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// debiased corrects a shot's fit for the model's curvature (M. J. Box, 1971). The bias is far below one shot's error,
// but it does not average out: over a thousand shots it would move the mean, and pass for a misfit. It is undone by
// a further step, toward counts that have gained what the model gains, on average, from the scatter of the fit.
func (s *surface) debiased(ctx context.Context, shot Shot, best score, centre []float64) (fittedShot, error) {
	here, err := s.smooth(ctx, best.at)
	if err != nil {
		return fittedShot{}, err
	}
	adjusted, atoms := shot, shot.residual(here.p).atoms
	adjusted.Atoms = slices.Clone(shot.Atoms)
	for _, offset := range s.scatter(best) {
		for _, sign := range []float64{-1, 1} {
			there, err := s.smooth(ctx, floats.AddScaledTo(make([]float64, len(offset)), best.at, sign, offset))
			if err != nil {
				return fittedShot{}, err
			}
			floats.Sub(there.p, here.p)
			floats.AddScaled(adjusted.Atoms, atoms/2, there.p)
		}
	}
	sc, err := s.scorer(ctx, s.smooth, adjusted, centre)(best.at)
	if err != nil {
		return fittedShot{}, err
	}
	step, _ := sc.step(0)
	best.at = s.move(best.at, step)
	fitted, err := s.newFittedShot(ctx, adjusted, best)
	fitted.Shot = shot
	return fitted, err
}

// scatter returns the principal axes of a fit's scatter: its covariance, less the share that the priors hold still.
func (s *surface) scatter(fit score) (axes [][]float64) {
	covariance := fit.covariance(0)
	scatter := mat.NewSymDense(len(s.axes), nil)
	scatter.CopySym(covariance)
	for k, a := range s.axes {
		scatter.SymRankOne(scatter, -1/(a.width*a.width), mat.NewVecDense(len(s.axes), mat.Col(nil, k, covariance)))
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(scatter, true) {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for k, variance := range eigen.Values(nil) {
		axis := mat.Col(nil, k, &vectors)
		floats.Scale(math.Sqrt(max(variance, 0)), axis)
		axes = append(axes, axis)
	}
	return axes
}
