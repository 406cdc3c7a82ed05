package belt

import (
	"context"
	_ "embed"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/designs"
	"github.com/gyrogym/gyrogym/internal/lbfgs"
	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

//go:generate go run ./store ripples.json

//go:embed ripples.json
var stored []byte

var library = &designs.Library[Purpose, Design]{
	Stored: stored,
	FileName: func(p Purpose) string {
		return fmt.Sprintf("belt-2_%g_%g_%g_%g_%g_%g.json",
			p.Depth, p.SigmaP, p.Bandwidth, p.Speed, p.Acceleration, p.Margin)
	},
	Optimise: func(ctx context.Context, p Purpose, _ []Design) (Design, error) { return Optimise(ctx, p) },
}

// A Purpose is what a belt's ramps are designed for. One serves any count of cycles, and any duration that has room.
type Purpose struct {
	Depth        float64 `json:"depth"`
	SigmaP       float64 `json:"sigma_p"`
	Bandwidth    float64 `json:"bandwidth"`
	Speed        float64 `json:"speed"`
	Acceleration float64 `json:"acceleration"`
	Margin       float64 `json:"margin"` // the time that a ripple takes from the coasting beside its ramp
}

// purposeOf returns that of an ideal motion, for a lattice, a packet and an actuator.
func purposeOf(ideal lattice.Belt, depth, sigma, bandwidth float64) Purpose {
	const widest, unit = 2, 0.125
	coasting := ideal.Duration/float64(2*ideal.Cycles) - 2*ideal.Speed/ideal.Acceleration
	margin := max(0, min(widest, unit*math.Floor(coasting/2/unit)))
	return Purpose{depth, max(sigma, usualSigma), bandwidth, ideal.Speed, ideal.Acceleration, margin}
}

// A Design is what is added to φ̇_y in each piece of a belt's motion, over even steps. Each has a mean of 0, so the
// belt coasts just where the ideal one does. It turns back from −y as the mirror image of its turn from +y.
type Design struct {
	Purpose
	Start []float64 `json:"start"`
	Turn  []float64 `json:"turn"`
	Stop  []float64 `json:"stop"`
}

// Serves reports whether d was made for p, and has all of its steps.
func (d Design) Serves(p Purpose) bool {
	start, turn, stop := p.pieces()
	return d.Purpose == p &&
		len(d.Start) == p.steps(start) && len(d.Turn) == p.steps(turn) && len(d.Stop) == p.steps(stop)
}

// A piece is a ramp between two velocities, with the coasting before and after it that its ripple may use.
type piece struct{ from, to, before, ramp, after float64 }

func (c piece) duration() float64 { return c.before + c.ramp + c.after }

// y is how far the ideal belt has gone since the piece began.
func (c piece) y(t float64) float64 {
	ramped := max(0, min(t-c.before, c.ramp))
	return c.from*t + (c.to-c.from)*(ramped*ramped/(2*c.ramp)+max(0, t-c.before-c.ramp))
}

func (p Purpose) pieces() (start, turn, stop piece) {
	v, ramp := p.Speed, p.Speed/p.Acceleration
	return piece{0, v, 0, ramp, p.Margin}, piece{v, -v, p.Margin, 2 * ramp, p.Margin}, piece{-v, 0, p.Margin, ramp, 0}
}

// steps are short beside the period of an atom in its well.
func (p Purpose) steps(c piece) int {
	return max(1, int(math.Ceil(c.duration()*8*math.Sqrt(max(1, p.Depth/10))-1e-6)))
}

// phases lays the pieces along an ideal motion.
func (d Design) phases(ideal lattice.Belt) lattice.Protocol {
	p := lattice.Protocol{Times: []float64{0}, Phases: []float64{0}}
	add := func(c piece, begin float64, ripple []float64, sign float64) {
		step, added := c.duration()/float64(len(ripple)), 0.0
		for i := range len(ripple) + 1 {
			if t := begin + float64(i)*step; t > p.Duration()+1e-3*step {
				y, _ := ideal.At(t)
				p.Times, p.Phases = append(p.Times, t), append(p.Phases, added-2*y)
			}
			if i < len(ripple) {
				added += sign * ripple[i] * step
			}
		}
	}
	start, turn, stop := d.pieces()
	add(start, 0, d.Start, 1)
	for k := 1; k < 2*ideal.Cycles; k++ {
		add(turn, ideal.Duration*float64(k)/float64(2*ideal.Cycles)-turn.duration()/2, d.Turn, float64(k%2*2-1))
	}
	add(stop, ideal.Duration-stop.duration(), d.Stop, 1)
	last := len(p.Times) - 1
	p.Times[last], p.Phases[last] = ideal.Duration, 0
	return p
}

// Optimise finds each piece's ripple by gradient search, from none.
func Optimise(ctx context.Context, p Purpose) (Design, error) {
	start, turn, stop := p.pieces()
	ripples, err := parallel.Map(ctx, []piece{turn, start, stop}, func(c piece) ([]float64, error) {
		const (
			enough = 2e-5 // of the atoms lost
			work   = 2e6  // iterations × steps × orders
		)
		// A harder ramp, or a shallower lattice, needs a larger |φ̇_y| in its ripple.
		largest := max(3, min(8, p.Acceleration*math.Pow(10/p.Depth, 2)))
		f := p.newRamp(c)
		l := lbfgs.New(f, make([]float64, p.steps(c)), largest)
		iterations := min(300, work/(p.steps(c)*(2*reach(p.Depth, p.Speed)+1)))
		for l.Iterations < iterations && l.Value < 1-enough && !l.Converged && ctx.Err() == nil {
			l.Iterate(f)
		}
		return centred(l.X), ctx.Err()
	})
	if err != nil {
		return Design{}, err
	}
	return Design{Purpose: p, Turn: ripples[0], Start: ripples[1], Stop: ripples[2]}, nil
}

// A ramp is the share of the atoms that a piece keeps in the ground band, as a function of its ripple.
// It is the mean over the depths within DepthError, less a small price for straying from the ideal motion.
type ramp struct {
	step                   float64
	strays                 []float64 // the ripple's phase after each of its steps
	kept                   *task.Objective
	ideal, rates, gradient []float64 // in the frame that moves as the belt did before the piece
}

func (p Purpose) newRamp(c piece) *ramp {
	steps := p.steps(c)
	step := c.duration() / float64(steps)
	if p.Bandwidth > 0 && c.to != 0 {
		steps += int(math.Ceil(min(4/p.Bandwidth/step, 32))) // for the actuator to settle as the belt coasts on
	}
	r := &ramp{step: step, strays: make([]float64, p.steps(c))}
	r.ideal, r.rates, r.gradient = make([]float64, steps), make([]float64, steps), make([]float64, steps)
	for i := range steps {
		t := float64(i) * step
		r.ideal[i] = -2 * ((c.y(t+step)-c.y(t))/step - c.from)
	}
	problem := task.Problem{
		Task:       transfer.Task{{From: ground(c.from), To: ground(c.to)}},
		Conditions: task.Defaults(), Duration: float64(steps) * step,
	}
	problem.Depth, problem.SigmaP, problem.Bandwidth = p.Depth, p.SigmaP, p.Bandwidth
	problem.DepthError, problem.Momentum = DepthError, -c.from/2
	grid := lattice.Grid{Points: 16, Span: 3.5, Reach: reach(p.Depth, p.Speed), Step: 0.0625}
	r.kept = task.NewObjective(problem, lattice.TimeGrid{Steps: steps, Step: step}, task.Grid{Grid: grid, Cases: 5})
	return r
}

// price is the share of the atoms that a mean square of 1 rad² in the ripple's phase is worth.
const price = 1e-4

func (r *ramp) Value(ripple []float64) float64 {
	copy(r.strays, ripple)
	copy(r.rates, r.ideal)
	floats.Add(r.rates[:len(ripple)], centred(r.strays))
	floats.Scale(r.step, floats.CumSum(r.strays, r.strays))
	return r.kept.Value(r.rates) - price*floats.Dot(r.strays, r.strays)/float64(len(ripple))
}

func (r *ramp) Gradient(dst []float64) {
	r.kept.Gradient(r.gradient)
	var later float64
	for i := len(dst) - 1; i >= 0; i-- {
		later += r.strays[i]
		dst[i] = r.gradient[i] - 2*price*r.step*later/float64(len(dst))
	}
	centred(dst)
}

// centred takes its mean from x, in place.
func centred(x []float64) []float64 {
	floats.AddConst(-stat.Mean(x, nil), x)
	return x
}
