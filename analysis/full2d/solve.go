package full2d

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
)

// Settings describe the belt, and the accuracy. A zero takes the default.
type Settings struct {
	Belt      belt.Belt `toml:"-"`
	Step      float64   `range:"[0,0.25]" help:"time between couplings of x and y"`
	Tolerance float64   `range:"[0,0.001]" help:"terms are added while the least Schmidt weight is above this"`
}

// The default accuracy.
const (
	DefaultStep      = 1.0 / 16
	DefaultTolerance = 1e-6
)

// The limits of the solver.
const (
	maxRank    = 128
	maxEntries = 1 << 24 // in the vectors of both coordinates together
	maxSteps   = 100_000
)

// errTight is why a run stops to start again in a larger box.
var errTight = errors.New("the atoms have reached the edge of the box")

// Suits reports why the solver cannot take a problem, if it cannot.
func Suits(p task.Problem) error {
	switch sensor := p.Sensor(); {
	case sensor == nil || sensor.Parameter != lattice.Rotation || p.BeltSpeed == 0:
		return input.Errorf("the 2D solver needs a gyroscope with a belt")
	case p.Acceleration != 0 || p.Coupled():
		return input.Errorf("the 2D solver has no env.acceleration, env.trap or env.mean_field: set them to 0")
	}
	return nil
}

// Solve runs a protocol at a gyroscope's working point and depth.
func Solve(
	ctx context.Context, p lattice.Protocol, ph task.Problem, s Settings, progress report.Progress,
) (*Result, error) {
	if err := Suits(ph); err != nil {
		return nil, err
	}
	if _, err := p.Check(); err != nil {
		return nil, err
	}
	if err := cmp.Or(ph.Check(p.Duration()), settings.Check(s, "")); err != nil {
		return nil, err
	}
	s.Step, s.Tolerance = cmp.Or(s.Step, DefaultStep), cmp.Or(s.Tolerance, DefaultTolerance)
	if p.Duration()/s.Step > maxSteps {
		return nil, input.Errorf("a step of %g needs more than the limit of %d steps", s.Step, maxSteps)
	}
	ph.Duration = p.Duration()
	var err error
	if s.Belt, err = s.Belt.For(ctx, ph); err != nil {
		return nil, err
	}
	r := &run{
		Settings: s, protocol: p, problem: ph, ideal: ph.Belt(p.Duration()),
		xBox: boxFor(ph.SigmaP), yBox: boxFor(s.Belt.SigmaP),
	}
	// A run of one term costs little, and all but finds the boxes. At Ω = 0 it is exact.
	r.rankLimit, r.leak = 1, 1e-4
	if err := r.fit(ctx); err != nil {
		return nil, err
	}
	if ph.Omega != 0 {
		r.rankLimit, r.leak, r.progress = maxRank, 5e-4, progress
		if err := r.fit(ctx); err != nil {
			return nil, err
		}
	}
	return r.result(), nil
}

// boxFor returns the smallest box that holds a packet of that momentum width.
func boxFor(sigma float64) lattice.Box {
	if sigma == 0 {
		return lattice.Box{Sites: 1, Reach: reaches[0]}
	}
	return lattice.Box{Sites: next(siteCounts, int(min(2/sigma, 1e6))), Reach: reaches[0]}
}

type run struct {
	Settings
	protocol   lattice.Protocol
	problem    task.Problem
	ideal      lattice.Belt // the motion that the x factor allows for
	xBox, yBox lattice.Box
	rankLimit  int
	leak       float64 // the probability that may lie at the edge of a box
	progress   report.Progress

	state
	x, y *axis
	// The x factor has two copies, just below and above Ω, whose difference is the derivative. They share the
	// y factor, so that cutting the sum short errs alike in both.
	omegas []float64
	rank   int // that the state is to grow to
	ride   Ride
}

// fit runs the protocol, in ever larger boxes until the atoms stay inside.
func (r *run) fit(ctx context.Context) error {
	for {
		if min(r.xBox.Sites, r.xBox.Reach, r.yBox.Sites, r.yBox.Reach) == 0 {
			return input.Errorf("the atoms leave the largest box of the 2D solver, of %d sites and ±%d orders",
				siteCounts[len(siteCounts)-1], reaches[len(reaches)-1])
		}
		if err := r.evolve(ctx); !errors.Is(err, errTight) {
			return err
		}
	}
}

func (r *run) evolve(ctx context.Context) error {
	xEvolvers, yEvolver := r.begin()
	advance := func(t float64) {
		for i, evolver := range xEvolvers {
			evolver.Advance(r.x.copy(i), t)
		}
		yEvolver.Advance(r.y.vectors, t)
	}
	if err := r.changeGauge(ctx, 0, 1); err != nil {
		return err
	}

	// The slow centrifugal term, and the checks, come once in a period of steps.
	omega, duration := r.problem.Omega, r.protocol.Duration()
	period, edge := 7, omega*r.x.halfLength()/2
	for period > 1 && edge*edge*float64(period)*r.Step > 0.02 {
		period -= 2
	}
	steps := period * int(math.Ceil(duration/r.Step/float64(period)))
	dt := duration / float64(steps)
	coupling := perCopy(r.omegas, r.x.momenta, func(omega, p float64) float64 { return 2 * omega * p })
	for step := range steps {
		t := (float64(step) + 0.5) * dt
		advance(t)
		ideal, _ := r.ideal.At(t)
		site := -yEvolver.Phase() / 2 // that the positions along y are measured from
		if r.rankLimit == 1 {
			r.ride.Times = append(r.ride.Times[:step], t)
			r.ride.Momentum = append(r.ride.Momentum[:step], r.y.mean(r.y.momenta))
		}
		r.y.toPosition()
		if r.rankLimit == 1 {
			r.ride.Y = append(r.ride.Y[:step], site+r.y.mean(r.y.positions))
		}
		r.join(dt, coupling, site-ideal)
		r.y.kick(perCopy([]float64{omega}, r.y.positions, func(omega, y float64) float64 {
			return 0.75 * dt * omega * omega * (y + site) * (y + site)
		}))
		if step%period != period/2 {
			r.y.toMomentum()
			continue
		}
		if err := cmp.Or(ctx.Err(), r.checkpoint(t, float64(period)*dt)); err != nil {
			return err
		}
		r.progress.Tell(t/duration, "")
	}
	advance(duration)
	return r.changeGauge(ctx, duration, -1)
}

// begin sets up the initial state, and returns the evolvers of each copy of x, and of y.
func (r *run) begin() (x []*lattice.Evolver, y *lattice.Evolver) {
	ph := r.problem
	r.x, r.y = newAxis(r.xBox), newAxis(r.yBox)
	_, atRest := lattice.Bands(ph.Depth, 0, r.x.Reach)
	r.x.start(ph.SigmaP, 2, func(float64) []float64 { return atRest[0] })
	r.y.start(r.Belt.SigmaP, 1, r.groundBand)
	r.state, r.rank = state{&r.x.factor, &r.y.factor, matrix{{1}}}, min(r.rankLimit, 1+spareTerms)

	delta := 1e-4 / r.ideal.Swept(r.ideal.Duration) // a phase of 1e-4 for a unit of momentum
	r.omegas = []float64{ph.Omega - delta, ph.Omega + delta}
	step := func(a *axis) float64 { return min(1./16, 0.75/float64(a.Reach)) }
	for _, omega := range r.omegas {
		swept := func(t float64) float64 { return omega * r.ideal.Swept(t) }
		x = append(x, lattice.NewEvolver(r.xBox, ph.Apparatus, step(r.x), r.protocol, swept))
	}
	alongY := lattice.Apparatus{Depth: r.Belt.Depth, Bandwidth: ph.Bandwidth}
	return x, lattice.NewEvolver(r.yBox, alongY, step(r.y), r.Belt.Phases, func(float64) float64 { return 0 })
}

func (r *run) groundBand(q float64) []float64 {
	_, states := lattice.Bands(r.Belt.Depth, q, r.y.Reach)
	return states[0]
}

// join applies exp(−i·angle·xOperator ⊗ (y + offset)), with y held by position, after adding any terms that are due.
func (r *run) join(angle float64, xOperator []float64, offset float64) {
	free, fixed := xOperator, slices.Clone(r.y.positions)
	floats.AddConst(offset, fixed)
	if r.free == &r.y.factor {
		free, fixed = fixed, free
	}
	for len(r.fixed.vectors) < r.rank {
		r.grow(fixed)
	}
	r.couple(angle, free, fixed)
}

// laboratoryX is where the entries of the x factor are at a time.
func (r *run) laboratoryX(t float64) []float64 {
	shift := (r.protocol.At(t) - r.protocol.Phases[0]) / 2
	return perCopy([]float64{0}, r.x.positions, func(_, x float64) float64 { return x - shift })
}

// changeGauge applies exp(−i·sign·Ωxy/2), at an end of the run, where the belt is at y = 0.
func (r *run) changeGauge(ctx context.Context, t, sign float64) error {
	if r.x.Sites == 1 {
		return nil
	}
	r.x.toPosition()
	r.y.toPosition()
	operator := perCopy(r.omegas, r.laboratoryX(t), func(omega, x float64) float64 { return omega * x / 2 })
	parts := 2 * int(1+min(math.Abs(r.problem.Omega)*r.x.halfLength()*r.y.halfLength()/2, 500))
	for range parts {
		r.join(sign/float64(parts), operator, 0)
		if err := cmp.Or(ctx.Err(), r.adapt(r.schmidt())); err != nil {
			return err
		}
	}
	r.x.toMomentum()
	r.y.toMomentum()
	return nil
}

// spareTerms is how many terms below the tolerance are kept, ready to grow.
const spareTerms = 3

// adapt raises the rank to suit the Schmidt weights.
func (r *run) adapt(weights []float64) error {
	needed := spareTerms
	for _, weight := range weights {
		if weight > r.Tolerance {
			needed++
		}
	}
	limit := min(r.rankLimit, r.x.Size(), maxEntries/(2*r.x.Size()+r.y.Size()))
	r.rank = max(r.rank, min(needed, limit))
	if r.rankLimit > 1 && len(weights) == limit && weights[limit-1] > max(1e-4, r.Tolerance) {
		return input.Errorf("at Ω = %g, x and y are too entangled for the 2D solver's limit of %d Schmidt terms",
			r.problem.Omega, limit)
	}
	return nil
}

// checkpoint applies the centrifugal term for a stretch of time, adapts the rank, and enlarges a box that the
// atoms have outgrown. It takes y by position, and leaves it by momentum.
func (r *run) checkpoint(t, stretch float64) error {
	weights := r.schmidt()
	var tight error
	widen := func(a *axis, box *lattice.Box) {
		if beyond(a.distribution(weights), a.positions, 0.9*a.halfLength()) > r.leak {
			box.Sites, tight = next(siteCounts, box.Sites), errTight
		}
	}
	widen(r.y, &r.yBox)
	r.y.toMomentum()
	if r.x.Sites > 1 {
		r.x.toPosition()
		widen(r.x, &r.xBox)
		r.x.kick(perCopy(r.omegas, r.laboratoryX(t), func(omega, x float64) float64 {
			return -stretch * omega * omega * x * x / 4
		}))
		r.x.toMomentum()
	}
	for a, box := range map[*axis]*lattice.Box{r.x: &r.xBox, r.y: &r.yBox} {
		if beyond(a.distribution(weights), a.momenta, float64(2*a.Reach-1)) > r.leak/100 {
			box.Reach, tight = next(reaches, box.Reach), errTight
		}
	}
	return cmp.Or(tight, r.adapt(weights))
}
