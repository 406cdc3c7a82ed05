package lab

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// A Probe is any protocol, the problem that it was run in, and its counts.
type Probe struct {
	Name     string
	Protocol lattice.Protocol
	Problem  task.Problem
	Counts   *Counts
}

// A Calibration is the settings that fit some probes best.
type Calibration struct {
	Fitted       []Fitted
	Undetermined []string // the keys of those that the counts say little about
	Jitter       float64  // of the depth from shot to shot, as a share; 0 if none shows
	Probes       []ProbeFit
	ChiSquare    float64
	Freedom      float64
	FitChance    float64
	Fits         bool // if not, the errors have been widened by the misfit
	Simulated    bool
	Warnings     []string
}

// A ProbeFit says how well one probe fits.
type ProbeFit struct {
	Name      string  `json:"protocol"`
	Shots     int     `json:"shots"`
	ChiSquare float64 `json:"chi_square"`
	Freedom   float64 `json:"degrees_of_freedom"`
}

type probe struct {
	Probe
	experiment task.Experiment
	shots      []Shot
	sum        Shot
}

// A calibrator fits the unknowns. Under jitter each probe's mean depth is a parameter too, which follows them.
type calibrator struct {
	Unknowns
	probes []probe // the shortest first
	jitter float64
}

// Calibrate fits the unknowns to the counts of the probes. Other settings are as each probe's problem has them.
func Calibrate(ctx context.Context, probes []Probe, u Unknowns) (*Calibration, error) {
	c, result := &calibrator{Unknowns: u}, &Calibration{Undetermined: []string{}, Warnings: []string{}}
	for _, p := range probes {
		// The grid must also suit a wider packet and a deeper lattice than those of the start.
		demanding := p.Problem.Alone()
		demanding.Apparatus = u.apply(demanding.Apparatus, u.point(1, -1))
		demanding.SigmaP = min(demanding.SigmaP, 0.2)
		e, err := task.NewExperiment(ctx, p.Protocol, demanding)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		shots, warnings := p.Counts.withVariances(p.Problem)
		sum := pooled(shots)
		if e, err = economical(ctx, e, p.Counts.Bins, 4*floats.Sum(sum.Atoms)); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		for _, warning := range warnings {
			result.Warnings = append(result.Warnings, p.Name+": "+warning)
		}
		result.Simulated = result.Simulated || p.Counts.Simulated
		c.probes = append(c.probes, probe{p, e, shots, sum})
	}
	slices.SortStableFunc(c.probes, func(a, b probe) int { return cmp.Compare(a.Problem.Duration, b.Problem.Duration) })
	best, err := c.search(ctx)
	if err != nil {
		return nil, err
	}
	models, err := c.predictAll(ctx, c.probes, best.at)
	if err != nil {
		return nil, err
	}
	noise := c.measureScatter(models)
	if noise > 1.5 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the shots scatter %.2g times as much as their errors "+
			"allow, which the fit takes in: check sigma or env.count_noise", math.Sqrt(noise)))
	}
	if c.jitter > 0 {
		best.at = append(best.at, make([]float64, len(c.probes))...)
	}
	if best, err = c.fit(ctx, c.probes, best.at, 1e-3); err != nil {
		return nil, err
	}
	return result, c.conclude(ctx, result, best, noise)
}

// search fits the short probes first, since they have one best point, and adds longer ones as it closes in.
// It goes on to other starts until one fits, or two agree.
func (c *calibrator) search(ctx context.Context) (best score, err error) {
	soft, bins := slices.Clone(c.probes), 0
	for i, p := range soft {
		soft[i].sum, bins = p.sum.softened(), bins+p.Counts.Count
	}
	best.deviance = math.Inf(1)
	starts := [][2]float64{{0, 0}, {0.7, 0.7}, {-0.7, -0.7}, {-0.7, 0.7}, {0.7, -0.7}, {0.3, 0}, {-0.3, 0}}
	for _, start := range starts {
		found := score{at: c.point(start[0], start[1])}
		for n := 1; n <= len(soft); n++ {
			if n < len(soft) && soft[n].Problem.Duration < 1.5*soft[n-1].Problem.Duration {
				continue
			}
			if found, err = c.fit(ctx, soft[:n], found.at, 0.5); err != nil {
				return best, err
			}
		}
		again := best.at != nil && floats.Distance(found.at, best.at, 2) < 0.05
		if found.deviance < best.deviance {
			best = found
		}
		if again || best.deviance < float64(bins) {
			break
		}
	}
	return best, nil
}

// predictAll returns each probe's prediction at a point.
func (c *calibrator) predictAll(ctx context.Context, probes []probe, x []float64) ([]prediction, error) {
	indices := make([]int, len(probes))
	for i := range indices {
		indices[i] = i
	}
	return parallel.Map(ctx, indices, func(i int) (prediction, error) {
		p, n, deeper := probes[i], len(c.list), 0.0
		if c.jitter > 0 {
			deeper = x[n+i] * c.wander(p)
		}
		return c.predict(ctx, p.experiment, p.Counts.Bins, x[:n], deeper, c.jitter)
	})
}

// wander is the share by which the mean depth of a probe's shots may differ from that of all shots.
func (c *calibrator) wander(p probe) float64 { return c.jitter / math.Sqrt(float64(len(p.shots))) }

func (c *calibrator) fit(ctx context.Context, probes []probe, start []float64, tolerance float64) (score, error) {
	const reach = 6
	n := len(c.list)
	bounds := box{slices.Repeat([]float64{-reach}, len(start)), slices.Repeat([]float64{reach}, len(start))}
	for j, k := range c.list {
		bounds.low[j], bounds.high[j] = max(-reach, c.place(j, k.low)), min(reach, c.place(j, k.high))
	}
	return bounds.minimise(func(x []float64) (score, error) {
		models, err := c.predictAll(ctx, probes, x)
		if err != nil {
			return score{}, err
		}
		sc := newScore(x)
		for i, model := range models {
			slopes := slices.Clone(model.dp[:n])
			for j := n; j < len(x); j++ {
				slopes = append(slopes, make([]float64, len(model.p)))
			}
			if c.jitter > 0 {
				floats.ScaleTo(slopes[n+i], c.wander(probes[i]), model.dp[n])
			}
			sc.add(probes[i].sum, prediction{model.p, slopes})
		}
		for j := range x {
			sc.expect(j, 0, 1)
		}
		return sc, nil
	}, start, 1, tolerance)
}

// measureScatter compares each shot with its probe's mean. It sets the jitter from the part that a change of depth
// explains, and returns the variance of the rest as a multiple of what the errors allow, if that is clearly above 1.
func (c *calibrator) measureScatter(models []prediction) (noise float64) {
	var along, moves, information, across, freedom float64
	for i, p := range c.probes {
		mean := possible(floats.ScaleTo(make([]float64, p.Counts.Count), 1/floats.Sum(p.sum.Atoms), p.sum.Atoms))
		share := 1 - 1/float64(len(p.shots))
		for _, shot := range p.shots {
			sc := newScore([]float64{0})
			// The model keeps an empty order from seeming to be known exactly.
			for bin := range mean {
				mean[bin] = max(mean[bin], models[i].p[bin]/2)
			}
			sc.add(shot, prediction{mean, models[i].dp[len(c.list):]})
			_, fall := sc.step(0)
			chiSquare, own := shot.residual(mean).pearson(1)
			if share > 0 {
				along, moves, information = along+fall, moves+share, information+share*sc.information.At(0, 0)
				across, freedom = across+chiSquare-fall, freedom+share*own
			}
		}
	}
	noise = 1
	if across > 0 && chanceOf(across, freedom) < 0.01 {
		noise = across / freedom
	}
	if chanceOf(along/noise, moves) < 0.01 {
		c.jitter = min(math.Sqrt((along-noise*moves)/information), 0.1)
	}
	return noise
}

func (u Unknowns) fitted(best score) []Fitted {
	covariance, all := best.covariance(0), make([]Fitted, len(u.list))
	for j, k := range u.list {
		all[j] = Fitted{Key: k.key, Value: min(max(u.value(j, best.at[j]), k.low), k.high)}
		all[j].Deviation = math.Sqrt(covariance.At(j, j)) * k.width
		if !k.linear {
			all[j].Deviation *= all[j].Value
		}
	}
	return all
}

// conclude tests the fit, and widens the errors by any misfit.
func (c *calibrator) conclude(ctx context.Context, r *Calibration, best score, noise float64) error {
	const vague = 0.25 // of the prior's width
	models, err := c.predictAll(ctx, c.probes, best.at)
	if err != nil {
		return err
	}
	for i, p := range c.probes {
		chiSquare, freedom := p.sum.residual(models[i].p).pearson(0)
		r.Probes = append(r.Probes, ProbeFit{p.Name, len(p.shots), chiSquare / noise, freedom})
		r.ChiSquare, r.Freedom = r.ChiSquare+chiSquare/noise, r.Freedom+freedom
	}
	wanders := best.at[len(c.list):]
	r.ChiSquare, r.Freedom = r.ChiSquare+floats.Dot(wanders, wanders), max(0, r.Freedom-float64(len(c.list)))
	r.Fitted, r.Jitter, r.FitChance = c.fitted(best), c.jitter, chanceOf(r.ChiSquare, r.Freedom)
	// A camera's errors are partly common to the shots of a probe, which raises χ² a little in a sound model.
	r.Fits = r.FitChance >= misfitChance || r.ChiSquare < 2*r.Freedom
	factor := math.Sqrt(noise)
	if r.Fits && r.FitChance < 0.05 {
		factor *= math.Sqrt(r.ChiSquare / r.Freedom) // Birge's ratio
	} else if !r.Fits {
		factor *= math.Sqrt(r.ChiSquare)
		r.Warnings = append(r.Warnings, fmt.Sprintf("the counts do not fit the model (a chance of %.2g), so do not "+
			"trust the values, whose errors are widened %.0f times: check which counts go with which protocol, the "+
			"sign of the orders, and the settings that were not fitted", r.FitChance, factor))
	}
	covariance := best.covariance(0)
	for j, k := range c.list {
		r.Fitted[j].Deviation *= factor
		if math.Sqrt(covariance.At(j, j)*noise) > vague {
			r.Undetermined = append(r.Undetermined, k.key)
			r.Warnings = append(r.Warnings, fmt.Sprintf("these counts do not determine env.%s, whose value leans "+
				"on the start: run the probes of 'gyrogym calibrate --plan', or more shots", k.key))
		}
	}
	return nil
}

// JSON returns the calibration as commands print it.
func (r *Calibration) JSON() map[string]any {
	return map[string]any{
		"fitted": byKey(r.Fitted), "undetermined": r.Undetermined, "depth_jitter": r.Jitter, "probes": r.Probes,
		"chi_square": r.ChiSquare, "degrees_of_freedom": r.Freedom, "fit_chance": r.FitChance, "fits": r.Fits,
		"simulated": r.Simulated, "warnings": r.Warnings,
	}
}

// JSON returns the errors that the plan should give, as commands print them.
func (p *Plan) JSON() map[string]any {
	return map[string]any{"expected": byKey(p.Expected), "shots_each": PlannedShots}
}
