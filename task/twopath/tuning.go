package twopath

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/lbfgs"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/acceleration"
	"github.com/gyrogym/gyrogym/task/rotation"
	"github.com/gyrogym/gyrogym/task/transfer"
)

// tune sets the sequences that are tuned together, each from the best start that there is for it.
func (d *Design) tune(ctx context.Context, known []Design, effort Effort) (err error) {
	starts := []Sequence{d.Plain}
	for _, other := range known {
		if other.Loop == d.Loop {
			starts = append(starts, other.Closed, other.Resolved)
		}
	}
	if d.Closed, err = d.tuned(ctx, "orders", starts, effort); err != nil || d.SigmaP == 0 {
		d.Resolved = d.Closed
		return err
	}
	effort.Iterations /= 3 // it need not close the paths
	d.Resolved, err = d.tuned(ctx, "momentum", append(starts, d.Closed), effort)
	return err
}

func (d *Design) tuned(ctx context.Context, readout string, starts []Sequence, effort Effort) (Sequence, error) {
	problem, err := d.usualSensor(readout)
	if err != nil {
		return Sequence{}, err
	}
	steps, mirrors := lattice.EvenSteps(problem.Duration, step), Mirrors(problem)
	fisher := task.NewObjective(problem, d.times(steps), d.grid(problem, steps))
	f := d.newTuning(fisher, layout{steps, mirrors, longestWait(steps, mirrors)})
	values := make([]float64, len(starts))
	for i, start := range starts {
		values[i] = f.Value(start.joined())
	}
	best, err := d.climb(ctx, f, starts[floats.MaxIdx(values)].joined(), effort.Iterations)
	rng := rand.New(rand.NewPCG(2, 0))
	for i := 0; i < effort.Restarts && err == nil; i++ {
		var other *lbfgs.LBFGS
		other, err = d.restart(ctx, f, best, effort.Iterations, rng)
		if other.Value > best.Value {
			best = other
		}
	}
	return split(best.X), err
}

// restart climbs from near a peak: at first under a looser penalty, which lets it find another.
func (d *Design) restart(ctx context.Context, f *tuning, peak *lbfgs.LBFGS, iterations int, rng *rand.Rand,
) (*lbfgs.LBFGS, error) {
	start := make([]float64, len(peak.U))
	for k, angle := range peak.U {
		start[k] = d.Rate * math.Sin(angle+0.1*rng.NormFloat64())
	}
	f.slack = 10 * slack
	loose, _ := d.climb(ctx, f, start, iterations/3) // the next climb has the same error
	f.slack = slack
	return d.climb(ctx, f, loose.X, iterations)
}

// A tuning is the Fisher information of a whole interferometer, as a function of its joined components.
//
// Left to itself it would send the atoms to higher orders, and be no two-path interferometer. So a penalty keeps the
// splitter and each mirror as efficient, on the momenta ±4, as the plain ones are.
type tuning struct {
	layout
	fisher         *task.Objective
	played         []float64 // which of the joined rates each tick plays, from 1; 0 in a wait
	byTick         []float64
	floors         []floor
	slack          float64
	value, penalty float64
}

// A floor is the least efficiency of one component: the share of the atoms that it moves as it should, in any phase.
type floor struct {
	from, to  int // in the joined components
	moves     [2]*task.Objective
	weight    float64 // of each move
	least     float64
	shortfall float64
}

// slack is the shortfall that costs a factor of e.
const slack = 0.01

// usualSensor is the one that a design is tuned on: it has its default duration, and no other imperfection.
func (p Purpose) usualSensor(readout string) (task.Problem, error) {
	name, duration := acceleration.Name, 12.5
	if p.Loop {
		name, duration = rotation.Name, 31.25
	}
	return task.New(name, duration,
		settings.Values{"depth": p.Depth, "sigma_p": p.SigmaP, "bandwidth": p.Bandwidth, "readout": readout})
}

func (d *Design) newTuning(fisher *task.Objective, l layout) *tuning {
	t := &tuning{fisher: fisher, layout: l, slack: slack, byTick: make([]float64, l.steps)}
	t.fisher.Background = 0.003
	plain := d.Plain.joined()
	t.played = split(floats.Span(make([]float64, len(plain)), 1, float64(len(plain)))).rates(l)
	left, right := arm(-1), arm(1)
	t.floors = []floor{d.newFloor(0, splitterSteps, 1, lattice.Band(0), lattice.Band(0), left, right)}
	for from := splitterSteps; from+splitterSteps < len(plain); from += mirrorSteps {
		t.floors = append(t.floors, d.newFloor(from, mirrorSteps, 0.5, left, right, right, left))
	}
	for i := range t.floors {
		t.floors[i].least = t.floors[i].efficiency(plain)
	}
	return t
}

// arm is the running wave of the momentum 4·side.
func arm(side float64) lattice.Ket {
	return func(bloch lattice.Bloch, _ float64, order int) complex128 {
		return complex((bloch.Amplitude(4, order)+side*bloch.Amplitude(3, order))/math.Sqrt2, 0)
	}
}

func (d *Design) newFloor(first, steps int, weight float64, from0, from1, to0, to1 lattice.Ket) floor {
	return floor{from: first, to: first + steps, weight: weight, moves: [2]*task.Objective{
		d.transfer(transfer.Task{{From: from0, To: to0}}, steps),
		d.transfer(transfer.Task{{From: from1, To: to1}}, steps),
	}}
}

func (f *floor) efficiency(joined []float64) float64 {
	rates := joined[f.from:f.to]
	return f.weight * (f.moves[0].Value(rates) + f.moves[1].Value(rates))
}

func (t *tuning) Value(joined []float64) float64 {
	exponent := 0.0
	for i := range t.floors {
		f := &t.floors[i]
		f.shortfall = max(0, f.least-f.efficiency(joined))
		exponent += f.shortfall * f.shortfall / (t.slack * t.slack)
	}
	t.penalty = math.Exp(-exponent)
	t.value = t.penalty * t.fisher.Value(split(joined).rates(t.layout))
	return t.value
}

func (t *tuning) Gradient(dst []float64) {
	t.fisher.Gradient(t.byTick)
	clear(dst)
	for tick, i := range t.played {
		if i > 0 {
			dst[int(i)-1] += t.penalty * t.byTick[tick]
		}
	}
	for _, f := range t.floors {
		for _, move := range f.moves {
			if f.shortfall > 0 {
				gradient := t.byTick[:f.to-f.from]
				move.Gradient(gradient)
				floats.AddScaled(dst[f.from:f.to], t.value*2*f.shortfall/(t.slack*t.slack)*f.weight, gradient)
			}
		}
	}
}
