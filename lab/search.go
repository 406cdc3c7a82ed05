package lab

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// negligible is how far a deviance may lie above the least before its point stops mattering.
const negligible = 25

// scorer scores a shot under a model, with weak priors around a centre.
func (s *surface) scorer(ctx context.Context, m model, shot Shot, centre []float64) func([]float64) (score, error) {
	return func(x []float64) (score, error) {
		predicted, err := m(ctx, x)
		if err != nil {
			return score{}, err
		}
		sc := newScore(x)
		sc.add(shot, predicted)
		for k, a := range s.axes {
			sc.expect(k, centre[k], a.width)
		}
		return sc, nil
	}
}

// fit returns the best point for a shot that lies downhill from start.
func (s *surface) fit(ctx context.Context, shot Shot, start, centre []float64) (score, error) {
	return s.minimise(s.scorer(ctx, s.smooth, shot, centre), start, 1/s.turn, 1e-4)
}

// softened returns a shot with so few atoms, and so much noise, that a rough model can fit it.
func (s Shot) softened() Shot {
	const mostAtoms, floor = 1e4, 1e-2
	total := max(floats.Sum(s.Atoms), 1)
	share := min(1, mostAtoms/total)
	soft := Shot{Atoms: slices.Clone(s.Atoms), Variance: slices.Clone(s.Variance)}
	floats.Scale(share, soft.Atoms)
	floats.Scale(share, soft.Variance)
	floats.AddConst(floor*share*total/float64(len(s.Atoms)), soft.Variance)
	return soft
}

// lines returns the nuisances' values at which a search scans the range, the settings' own first.
func (s *surface) lines() [][]float64 {
	const most, apart = 3, 2 // on either side, and radians
	lines := [][]float64{make([]float64, len(s.axes))}
	for i := 1.0; i <= most; i++ {
		for k := len(s.axes) - 1; k > 0; k-- {
			for _, x := range []float64{i * apart / s.turn, -i * apart / s.turn} {
				if math.Abs(x) < 2*s.axes[k].width {
					line := make([]float64, len(s.axes))
					line[k] = math.Round(x)
					lines = append(lines, line)
				}
			}
		}
	}
	return lines
}

func byDeviance(a, b score) int { return cmp.Compare(a.deviance, b.deviance) }

// search returns the points that fit a shot best, the best first, and whether that one comes near to it.
// It scans the range on one line after another, until one does.
func (s *surface) search(ctx context.Context, shot Shot, lines [][]float64) (modes []score, near bool, err error) {
	centre, bins := make([]float64, len(s.axes)), float64(len(shot.Atoms))
	soft := shot.softened()
	rough := s.scorer(ctx, s.rough, soft, centre)
	var found []score
	for i := 0; i < len(lines) && !near; i++ {
		starts, err := s.scan(ctx, soft, lines[i])
		if err != nil {
			return nil, false, err
		}
		ends, err := parallel.Map(ctx, starts, func(start score) (score, error) {
			return s.minimise(rough, start.at, 1/s.turn, 1)
		})
		if err != nil {
			return nil, false, err
		}
		found = append(found, ends...)
		slices.SortStableFunc(found, byDeviance)
		near = found[0].deviance < bins+2*math.Sqrt(2*bins)
	}
	for i, start := range found {
		if i > 0 && (!near || start.deviance > found[0].deviance+2*negligible) {
			break
		}
		mode, err := s.fit(ctx, shot, start.at, centre)
		if err != nil {
			return nil, false, err
		}
		if !slices.ContainsFunc(modes, func(m score) bool { return floats.Distance(m.at, mode.at, 2) < 1 }) {
			modes = append(modes, mode)
		}
	}
	slices.SortStableFunc(modes, byDeviance)
	return modes, near, nil
}

// scan returns the most promising points of a line, by the deviance after a short step from each.
func (s *surface) scan(ctx context.Context, shot Shot, line []float64) ([]score, error) {
	const fewest, most = 3, 32
	stride := max(1, math.Round(min(1/s.turn, s.high[0]/2)))
	var points [][]float64
	for x := stride * math.Ceil(s.low[0]/stride); x <= s.high[0]; x += stride {
		points = append(points, append([]float64{x}, line[1:]...))
	}
	scores, err := parallel.Map(ctx, points, func(x []float64) (score, error) {
		here, err := s.rough(ctx, x)
		if err != nil {
			return score{}, err
		}
		before, after := newScore(x), newScore(x)
		before.add(shot, here)
		for k := range x {
			before.expect(k, x[k], 0.1/s.turn)
		}
		step, _ := before.step(0)
		floats.Scale(min(1, 0.5/s.turn/floats.Norm(step, math.Inf(1))), step)
		for k, dp := range here.dp {
			floats.AddScaled(here.p, step[k], dp)
		}
		after.add(shot, prediction{p: possible(here.p)})
		return slices.MinFunc([]score{before, after}, byDeviance), nil
	})
	if err != nil {
		return nil, err
	}
	var minima []score
	for i, sc := range scores {
		if sc.deviance <= min(scores[max(i-1, 0)].deviance, scores[min(i+1, len(scores)-1)].deviance) {
			minima = append(minima, sc)
		}
	}
	slices.SortStableFunc(minima, byDeviance)
	kept := min(fewest, len(minima))
	for kept < min(most, len(minima)) && minima[kept].deviance < minima[0].deviance+4*negligible {
		kept++
	}
	return minima[:kept], nil
}
