package lab

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// ProbeTask is that of a protocol for calibration. It has no belt, and is scored as a sensor of the depth.
const ProbeTask = "probe"

func init() {
	conditions := task.Defaults()
	conditions.SigmaP = 0.1
	task.Register(ProbeTask, conditions, task.Detection{Readout: "orders"},
		func(d task.Detection, c task.Conditions, duration float64) (task.Task, error) {
			fringe := min(4*math.Pi/duration, max(c.Depth/4, 0.1))
			return d.Sensor(task.Sensor{Parameter: lattice.Depth, Scale: 1, Unit: "E_r⁻²", Fringe: fringe}, c.Apparatus)
		})
}

// The size of a plan.
const (
	PlannedProbes = 8
	PlannedShots  = 5 // of each probe
)

// A Plan is probes to run, the shortest first, and the errors that they should give.
type Plan struct {
	Probes   []lattice.Protocol
	Expected []Fitted
}

// NewPlan picks, from a fixed set of shakes whose |φ̇| is at most rate, those that together tell most about the
// unknowns: at their start, and at two points well away from it. The problem gives the read-out and the apparatus.
func NewPlan(ctx context.Context, p task.Problem, u Unknowns, rate float64) (*Plan, error) {
	durations := []float64{0.5, 1, 2, 3, 4, 6, 8}
	if u.index("acceleration") >= 0 {
		durations = append(durations, 16)
	}
	points := [][]float64{u.point(0, 0), u.point(1, 1), u.point(-1, -1)}
	candidates, err := parallel.Map(ctx, shakes(durations, rate), func(shake lattice.Protocol) (candidate, error) {
		return u.newCandidate(ctx, p, shake, points)
	})
	if err != nil {
		return nil, err
	}
	// Long probes tell most, but fit many apparatuses. Short ones lead a fit to the right one.
	var chosen []candidate
	for _, longest := range [PlannedProbes]float64{0.5, 1, 2, 4, 8, 16, 16, 16} {
		best, least := 0, math.Inf(1)
		for i, c := range candidates {
			if loss := u.loss(append(slices.Clip(chosen), c)); c.Duration() <= longest && loss < least {
				best, least = i, loss
			}
		}
		chosen = append(chosen, candidates[best])
		candidates = slices.Delete(candidates, best, best+1)
	}
	slices.SortStableFunc(chosen, func(a, b candidate) int { return cmp.Compare(a.Duration(), b.Duration()) })
	plan := &Plan{Expected: u.fitted(together(chosen, 0))}
	for _, c := range chosen {
		plan.Probes = append(plan.Probes, c.Protocol)
	}
	return plan, nil
}

// shakes are chirps across the lattice's resonances, of many strengths.
func shakes(durations []float64, rate float64) (all []lattice.Protocol) {
	const each, step = 8, 0.0625
	rng := rand.New(rand.NewPCG(1, 0))
	for _, duration := range durations {
		for range each {
			from, to, strength := 4+32*rng.Float64(), 4+32*rng.Float64(), rate*(0.3+1.2*rng.Float64())
			rates, angle := make([]float64, int(duration/step)), 2*math.Pi*rng.Float64()
			for i := range rates {
				angle += step * (from + (to-from)*float64(i)/float64(len(rates)))
				rates[i] = min(max(math.Round(64*strength*math.Cos(angle))/64, -rate), rate)
			}
			all = append(all, lattice.FromRates(rates, step))
		}
	}
	return all
}

// A candidate is a probe with the information of its shots, at each of a plan's points.
type candidate struct {
	lattice.Protocol
	scores []score
}

func (u Unknowns) newCandidate(ctx context.Context, p task.Problem, shake lattice.Protocol, points [][]float64,
) (candidate, error) {
	c := candidate{Protocol: shake}
	p.Trap, p.MeanField, p.Duration = 0, 0, shake.Duration() // they change little in so short a time
	for _, x := range points {
		e := task.Experiment{Problem: p, Protocol: shake}
		times := lattice.TimeGrid{Steps: 1, Step: p.Duration, Rate: 32}
		e.Grid = lattice.SearchGrid(u.apply(p.Apparatus, x), lattice.Readout{Orders: true}, times)
		e.Grid.Reach += 2
		bins := lattice.Bins{First: -2 * float64(e.Grid.Reach), Width: 2, Count: 2*e.Grid.Reach + 1}
		model, err := u.predict(ctx, e, bins, x, 0, 0)
		if err != nil {
			return c, err
		}
		noise := countNoise(p, bins)
		sum := Shot{
			Atoms:    floats.ScaleTo(make([]float64, bins.Count), PlannedShots*AtomsOf(p), model.p),
			Variance: slices.Repeat([]float64{PlannedShots * max(noise*noise, 1)}, bins.Count),
		}
		sc := newScore(x)
		sc.add(sum, prediction{model.p, model.dp[:len(x)]})
		c.scores = append(c.scores, sc)
	}
	return c, nil
}

// together is the information of some probes and of the prior, at one of the points.
func together(probes []candidate, point int) score {
	sum := newScore(probes[0].scores[point].at)
	for j, x := range sum.at {
		sum.expect(j, x, 1)
	}
	for _, c := range probes {
		sum.information.AddSym(sum.information, c.scores[point].information)
	}
	return sum
}

// loss adds up the variances that the probes leave, each as a share of what is wanted.
func (u Unknowns) loss(probes []candidate) (loss float64) {
	for point := range probes[0].scores {
		covariance := together(probes, point).covariance(0)
		for j, k := range u.list {
			loss += covariance.At(j, j) / (k.wanted * k.wanted)
		}
	}
	return loss
}
