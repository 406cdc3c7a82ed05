package twopath

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/internal/lbfgs"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

// A Purpose is what components are made for.
type Purpose struct {
	Depth     float64 `json:"depth"`
	SigmaP    float64 `json:"sigma_p"`
	Bandwidth float64 `json:"bandwidth"`
	Rate      float64 `json:"rate"` // the largest |φ̇|
	Loop      bool    `json:"loop"` // the mirrors come in pairs
}

// A Design is the components for a purpose.
type Design struct {
	Purpose
	// Plain has a splitter and a mirror that were each made by themselves, with these fidelities.
	Plain            Sequence `json:"plain"`
	SplitterFidelity float64  `json:"splitter_fidelity"`
	MirrorFidelity   float64  `json:"mirror_fidelity"`
	// The others were tuned together from there: for the order populations, and for momentum ideally resolved.
	Closed   Sequence `json:"closed"`
	Resolved Sequence `json:"resolved"`
}

// An Effort is how long [Optimise] searches.
type Effort struct {
	Starts     int // random ones, for the splitter and for the mirror
	Iterations int // of tuning them together
	Restarts   int // of that tuning, each from the best so far with noise added
}

// Optimise finds components by gradient search, from the known designs and from random starts.
func Optimise(ctx context.Context, purpose Purpose, known []Design, effort Effort) (Design, error) {
	// A splitter takes time, so the arms of a packet leave it already apart. The first mirror of a pair takes that
	// lead away, and the last, which is run backwards, puts it back. A single mirror only turns it round.
	const lead = 6
	splitter := transfer.Task{{From: lattice.Band(0), To: apart(lead)(3)}}
	mirror := transfer.Reflection(lattice.Band, lattice.Band)
	if purpose.Loop {
		mirror = transfer.Reflection(apart(lead), lattice.Band)
	}
	rng := rand.New(rand.NewPCG(1, 0)) // fixed, so that a baseline is the same for everyone
	splitters := randomRates(effort.Starts, splitterSteps, purpose.Rate, rng)
	mirrors := randomRates(effort.Starts, mirrorSteps, purpose.Rate, rng)
	for _, other := range known {
		splitters, mirrors = append(splitters, other.Plain.Splitter), append(mirrors, reversed(other.Plain.LastMirror))
	}
	bestSplitter, err := purpose.best(ctx, splitter, splitters)
	if err != nil {
		return Design{}, err
	}
	bestMirror, err := purpose.best(ctx, mirror, mirrors)
	if err != nil {
		return Design{}, err
	}
	d := Design{Purpose: purpose, SplitterFidelity: bestSplitter.Value, MirrorFidelity: bestMirror.Value}
	d.Plain = Sequence{
		Splitter: bestSplitter.X, LastMirror: reversed(bestMirror.X), Recombiner: reversed(bestSplitter.X),
	}
	if purpose.Loop {
		d.Plain.Mirror = bestMirror.X
	}
	err = d.tune(ctx, known, effort)
	return d, err
}

// apart returns the Bloch states with their two arms moved apart: at q, their phases are ∓q·lead.
func apart(lead float64) func(band int) lattice.Ket {
	return func(band int) lattice.Ket {
		return func(bloch lattice.Bloch, q float64, order int) complex128 {
			side := max(-1, min(1, order))
			return cmplx.Rect(bloch.Amplitude(band, order), -q*lead*float64(side))
		}
	}
}

func randomRates(count, steps int, rate float64, rng *rand.Rand) [][]float64 {
	starts := make([][]float64, count)
	for k := range starts {
		for range steps {
			starts[k] = append(starts[k], rate*math.Sin(rng.NormFloat64()))
		}
	}
	return starts
}

// best climbs a transfer's fidelity from each start, and returns the highest.
func (p Purpose) best(ctx context.Context, moves transfer.Task, starts [][]float64) (*lbfgs.LBFGS, error) {
	climbs, err := parallel.Map(ctx, starts, func(start []float64) (*lbfgs.LBFGS, error) {
		return p.climb(ctx, p.transfer(moves, len(start)), start, 1000)
	})
	if err != nil {
		return nil, err
	}
	best := climbs[0]
	for _, climb := range climbs {
		if climb.Value > best.Value {
			best = climb
		}
	}
	return best, nil
}

func (p Purpose) climb(ctx context.Context, f lbfgs.Objective, start []float64, iterations int) (*lbfgs.LBFGS, error) {
	l := lbfgs.New(f, start, p.Rate)
	for l.Iterations < iterations && !l.Converged && ctx.Err() == nil {
		l.Iterate(f)
	}
	return l, ctx.Err()
}

// transfer returns the fidelity of a component of that many steps.
func (p Purpose) transfer(moves transfer.Task, steps int) *task.Objective {
	problem := task.Problem{Task: moves, Conditions: task.Defaults(), Duration: float64(steps) * step}
	problem.Depth, problem.SigmaP, problem.Bandwidth = p.Depth, p.SigmaP, p.Bandwidth
	grid := p.grid(problem, steps)
	grid.Points = 16
	return task.NewObjective(problem, p.times(steps), grid)
}

func (p Purpose) times(steps int) lattice.TimeGrid {
	return lattice.TimeGrid{Steps: steps, Step: step, Rate: p.Rate}
}

func (p Purpose) grid(problem task.Problem, steps int) task.Grid {
	grid := problem.SearchGrid(p.times(steps))
	grid.Reach -= 2 // the atoms stay in the low orders
	return grid
}
