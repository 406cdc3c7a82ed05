package lab

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/metrology"
)

// A fittedShot is a shot at its own best point.
type fittedShot struct {
	Shot
	score
	residual
	chiSquare, freedom float64
	shift              shift
}

// estimate fits each shot on its own, and takes the mean.
func (s *surface) estimate(ctx context.Context, e *Estimate, shots []Shot) error {
	modes, near, err := s.search(ctx, pooled(shots), s.lines())
	if err != nil {
		return err
	}
	all, err := s.fitShots(ctx, shots, modes[0])
	if err != nil {
		return err
	}
	kept := e.screen(all)
	e.Counted, e.Expected = make([]float64, e.Bins.Count), make([]float64, e.Bins.Count)
	for _, shot := range kept {
		floats.Add(e.Counted, shot.Atoms)
		floats.Add(e.Expected, shot.Atoms)
		floats.Sub(e.Expected, shot.excess)
		e.Shots = append(e.Shots, ShotEstimate{
			Shot: shot.Shot, Fitted: s.fitted(shot.score), FitChance: chanceOf(shot.chiSquare, shot.freedom),
		})
	}
	e.Atoms = floats.Sum(e.Counted)
	e.testFit(kept)
	e.shifts = shiftsOf(kept)

	// What the weak priors leave open is common to all the shots, so their mean knows no more than their sum.
	together, freedom := s.fitted(modes[0]), math.Inf(1)
	for k := len(s.axes) - 1; k >= 0; k-- {
		together[k], freedom = e.mean(k, together[k])
	}
	own := together[0]
	e.Nuisances = together[1:]
	e.Fisher = stat.Mean(e.column(func(s ShotEstimate) float64 {
		return math.Pow(s.Fitted[0].Deviation*e.Sensor.Scale, -2)
	}), nil) * float64(len(kept)) / max(e.Atoms, 1)

	peaks := []gaussian{{own.Value, own.Deviation, 0}}
	misfit := max(1, modes[0].deviance/float64(e.Bins.Count)) // of the sum, which jitter blurs
	for _, mode := range modes[1:] {
		if rival, worse := s.fitted(mode)[0], (mode.deviance-modes[0].deviance)/misfit; near && worse < negligible {
			peaks = append(peaks, gaussian{rival.Value, max(rival.Deviation, own.Deviation), worse})
		}
	}
	posterior, err := mixture(peaks, e.Prior, int(4*s.high[0]))
	if err != nil {
		return err
	}
	e.summarize(posterior)
	if len(e.Peaks) == 1 && freedom < 1e4 {
		e.stretchInterval(distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(credibleEnd) / credibleReach)
	}
	return nil
}

func (s *surface) fitted(sc score) []Fitted {
	covariance, all := sc.covariance(0), make([]Fitted, len(s.axes))
	for k, a := range s.axes {
		all[k] = Fitted{Key: a.Quantity().Key, Value: a.value(sc.at[k]), Parameter: a.Parameter}
		all[k].Deviation = math.Sqrt(covariance.At(k, k)) * a.spacing
	}
	return all
}

// fitShots starts each shot from the best point of their sum. It searches the range for those that do not fit there.
func (s *surface) fitShots(ctx context.Context, shots []Shot, sum score) ([]fittedShot, error) {
	// A shot of few atoms would wander off, and bias the mean. One linear step does not.
	weak := math.Sqrt(sum.covariance(0).At(0, 0)*float64(len(shots)))*s.turn > 0.25
	fitted, err := parallel.Map(ctx, shots, func(shot Shot) (fittedShot, error) {
		if len(shots) == 1 {
			return s.newFittedShot(ctx, shot, sum)
		}
		if weak {
			return s.stepShot(ctx, shot, sum, len(shots))
		}
		best, err := s.fit(ctx, shot, sum.at, sum.at)
		if err != nil {
			return fittedShot{}, err
		}
		return s.debiased(ctx, shot, best, sum.at)
	})
	if err != nil || weak || len(shots) == 1 {
		return fitted, err
	}
	lines, patience := [][]float64{sum.at, make([]float64, len(s.axes))}, 5
	for i := 0; i < len(fitted) && patience > 0; i++ {
		if fitted[i].chiSquare < 4*fitted[i].freedom+negligible {
			continue
		}
		modes, _, err := s.search(ctx, shots[i], lines)
		if err != nil {
			return nil, err
		}
		patience--
		if modes[0].deviance < fitted[i].deviance-negligible {
			patience += 2
			if fitted[i], err = s.debiased(ctx, shots[i], modes[0], sum.at); err != nil {
				return nil, err
			}
		}
	}
	return fitted, nil
}

func (s *surface) newFittedShot(ctx context.Context, shot Shot, best score) (fittedShot, error) {
	predicted, err := s.smooth(ctx, best.at)
	if err != nil {
		return fittedShot{}, err
	}
	f := fittedShot{Shot: shot, score: best, residual: shot.residual(predicted.p)}
	f.chiSquare, f.freedom = f.pearson(len(s.axes))
	if shot.saturationError != nil {
		f.shift = s.saturationShift(f, predicted)
	}
	return f, nil
}

// stepShot moves from the best point of a sum of shots by one shot's slope, over the mean shot's information.
func (s *surface) stepShot(ctx context.Context, shot Shot, sum score, shots int) (fittedShot, error) {
	own, err := s.scorer(ctx, s.smooth, shot, sum.at)(sum.at)
	if err != nil {
		return fittedShot{}, err
	}
	own.information.ScaleSym(1/float64(shots), sum.information)
	f, err := s.newFittedShot(ctx, shot, own)
	step, _ := own.step(0)
	f.at = floats.AddTo(step, step, sum.at)
	return f, err
}

// screen leaves out the shots that fit far worse than most, if they are few.
func (e *Estimate) screen(all []fittedShot) (kept []fittedShot) {
	const mostNamed = 10
	ratios, typical := make([]float64, len(all)), 0.0
	for i, shot := range all {
		ratios[i] = shot.chiSquare / max(shot.freedom, 1)
		typical += shot.atoms / float64(len(all))
	}
	slices.Sort(ratios)
	allowed := 3 * max(1, ratios[len(ratios)/2])
	var names []string
	for _, shot := range all {
		empty := typical > 100 && shot.atoms < typical/20
		if empty || chanceOf(shot.chiSquare/allowed, shot.freedom) < misfitChance/float64(len(all)) {
			names = append(names, fmt.Sprintf("%s of %s", shot.Name, shot.File))
		} else {
			kept = append(kept, shot)
		}
	}
	if len(names) == 0 || 5*len(names) > len(all) {
		return all
	}
	e.LeftOut = names
	e.warn("left out %d of %d shots, which are empty or fit far worse than the rest: %s",
		len(names), len(all), strings.Join(names[:min(len(names), mostNamed)], ", "))
	return kept
}

// testFit tells two kinds of misfit apart. What changes from shot to shot shows in the scatter, and so in the error.
// What all the shots share does not, and it means that the model is wrong.
func (e *Estimate) testFit(shots []fittedShot) {
	fitted, n := len(shots[0].at), float64(len(shots))
	sum := residual{excess: make([]float64, e.Bins.Count), variance: make([]float64, e.Bins.Count)}
	for _, shot := range shots {
		floats.Add(sum.excess, shot.excess)
		floats.Add(sum.variance, shot.variance)
		sum.atoms += shot.atoms
	}
	var within, freedom, beyondNoise float64
	for _, shot := range shots {
		own := shot.residual
		own.excess = floats.AddScaledTo(make([]float64, len(own.excess)), own.excess, -own.atoms/sum.atoms, sum.excess)
		chiSquare, _ := own.pearson(fitted)
		within, freedom = within+chiSquare, freedom+shot.freedom*(n-1)/n
		beyondNoise += shot.chiSquare - 2*shot.freedom
	}
	if freedom >= 1 {
		floats.Scale(max(1, within/freedom), sum.variance)
	}
	if chanceOf(within/2, freedom) < misfitChance {
		e.warn("the shots differ from the model %.2g times as much as their errors allow: check sigma or "+
			"env.count_noise, or fit what jitters (env.reject_depth, env.reject_tilt)", math.Sqrt(within/freedom))
	}
	e.common, e.farOff = sum, beyondNoise > farOff*sum.atoms+negligible
	e.FitChance = chanceOf(sum.pearson(fitted))
}

func (e *Estimate) column(of func(ShotEstimate) float64) []float64 {
	values := make([]float64, len(e.Shots))
	for i, shot := range e.Shots {
		values[i] = of(shot)
	}
	return values
}

// mean returns that of a parameter over the shots. Its error is the largest of those from their scatter, from their own
// errors, and from the fit of their sum. The degrees of freedom are Satterthwaite's, for the scatter's excess.
func (e *Estimate) mean(k int, sum Fitted) (mean Fitted, freedom float64) {
	n := float64(len(e.Shots))
	if n == 1 {
		return sum, math.Inf(1)
	}
	errors := e.column(func(s ShotEstimate) float64 { return s.Fitted[k].Deviation })
	mean = sum
	mean.Value, mean.Scatter = stat.MeanStdDev(e.column(func(s ShotEstimate) float64 { return s.Fitted[k].Value }), nil)
	known := max(floats.Norm(errors, 2)/n, sum.Deviation)
	mean.Deviation = max(known, mean.Scatter/math.Sqrt(n))
	excess := 1 - math.Pow(known/mean.Deviation, 2)
	if k == 0 {
		e.Scatter = mean.Scatter
	}
	return mean, (n - 1) / (excess * excess)
}

type gaussian struct{ centre, width, deviance float64 }

// mixture is the posterior whose likelihood has these peaks.
func mixture(peaks []gaussian, prior metrology.Interval, cells int) (*metrology.Posterior, error) {
	return metrology.NewPosterior(func(x float64) float64 {
		highest := math.Inf(-1)
		for _, g := range peaks {
			highest = max(highest, -(math.Pow((x-g.centre)/g.width, 2)+g.deviance)/2)
		}
		return highest
	}, prior, max(cells, 32))
}
