package grape

import (
	"context"
	"embed"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/script"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/internal/ascent"
	"github.com/gyrogym/gyrogym/lattice"
)

// Settings are the agent.* keys of "grape".
type Settings struct {
	Start      string  `choices:"random,chirp,two-path" file:"true" help:"a chirp is a random sweep up the orders and down again; a file holds a protocol"`
	Stages     int     `range:"[1,100]" search:"int:2,10" help:"objectives in an attempt, from the easiest to the true one"`
	Iterations int     `range:"[1,1000000]" search:"int:100,2000" help:"the most gradients in a stage"`
	Background float64 `range:"[0,1]" search:"log:1e-3,1e-1" help:"population added to every order at first, to smooth the objective; it falls to a fiftieth"`
	Quantum    float64 `range:"[0,1]" search:"linear:0,0.9" help:"share of quantum information at first, from a random start or a chirp"`
	Narrow     float64 `range:"(0,1]" search:"log:0.05,1" help:"share of σ_p at first, from a random start or a chirp"`
	Coarse     float64 `range:"(0,1]" help:"share of the environment's quasimomenta at first"`
	Revisit    float64 `range:"[0,1]" help:"share of later attempts that shake the best protocol, and do not start afresh"`
}

//go:embed tables
var tables embed.FS

func init() {
	defaults := Settings{Start: "chirp", Stages: 5, Iterations: 500, Background: 0.02, Quantum: 0.5, Narrow: 1, Coarse: 0.5, Revisit: 0.5}
	entry := agents.Register("grape", defaults, newAgent)
	entry.Summary, entry.Tables = "a planner: adjoint gradients and bounded quasi-Newton ascent", tables
}

type agent struct {
	script.Player // its rates are the best so far
	Settings
	model gyro.Settings
	rng   *rand.Rand
	given []float64 // the start, unless it is drawn

	judge   *lattice.Adjoint // on the environment's grid, which no stage climbs on
	best    float64
	tried   int // attempts
	stage   int
	afresh  bool
	climber *ascent.Climber

	passesLeft int // in this round
}

func newAgent(spec env.Spec, s Settings, rng *rand.Rand) (agents.Agent, error) {
	model, err := script.Gyroscope(spec)
	if err != nil {
		return nil, err
	}
	if model.Clock().Discrete {
		return nil, script.ErrDiscrete
	}
	a := &agent{Player: script.NewPlayer(model.Clock()), Settings: s, model: model, rng: rng, stage: s.Stages, best: -1}
	a.given, err = givenStart(s.Start, model)
	copy(a.Rates, a.given)
	return a, err
}

// Plan climbs for a while, and keeps the result if it is the best so far.
func (a *agent) Plan(ctx context.Context, _ env.Env, budget int) (agents.Round, error) {
	const gradientsPerRound = 100
	passes := budget / a.Clock.Steps
	if passes < stepPasses+2 { // the judge plays a given start, and the result
		return agents.Round{Last: true}, nil
	}
	a.passesLeft = passes - 1
	if a.judge == nil {
		a.judge = lattice.NewAdjoint(a.model.Physics, a.Clock, a.model.Grid())
		if a.given != nil {
			a.offer(a.given)
			a.passesLeft--
		}
	}
	if a.climber == nil || a.climber.Done || a.climber.Gradients >= a.Iterations {
		a.nextStage()
	}
	until := min(a.Iterations, a.climber.Gradients+gradientsPerRound)
	for a.climber.Gradients < until && a.passesLeft >= stepPasses && ctx.Err() == nil && a.climber.Step() {
	}
	a.offer(a.climber.X)
	return agents.Round{Steps: (passes - a.passesLeft) * a.Clock.Steps, Last: a.passesLeft < stepPasses}, nil
}

// stepPasses is the cost of a value and its gradient, in passes over the clock: going back takes a state and a costate.
const stepPasses = 3

// A metered objective counts its passes, and turns a line search away from a point that it could not pay to move to.
type metered struct {
	ascent.Objective
	passesLeft *int
}

func (m metered) Value(x []float64) float64 {
	if *m.passesLeft < stepPasses {
		return math.Inf(-1)
	}
	*m.passesLeft--
	return m.Objective.Value(x)
}

func (m metered) Gradient(dst []float64) {
	*m.passesLeft -= stepPasses - 1
	m.Objective.Gradient(dst)
}

func (a *agent) offer(rates []float64) {
	if value := a.judge.Value(rates); value > a.best {
		a.best, a.Rates = value, slices.Clone(rates)
	}
}

// nextStage starts a climber on the next objective, or on the first of a new attempt.
func (a *agent) nextStage() {
	var rates []float64
	if a.stage++; a.stage < a.Stages {
		rates = a.climber.X
	} else {
		rates = a.nextStart()
		a.stage = 0
		a.tried++
	}
	easiness := float64(a.Stages-1-a.stage) / float64(max(a.Stages-1, 1))
	a.climber = ascent.New(metered{a.objective(easiness), &a.passesLeft}, rates, a.Clock.Rate)
}

func (a *agent) nextStart() []float64 {
	a.afresh = false
	switch {
	case a.tried == 0 && a.given != nil:
		return shaken(a.given, 0.02, a.Clock, a.rng)
	case a.tried > 0 && (a.given != nil || a.rng.Float64() < a.Revisit):
		return shaken(a.Rates, 0.05+0.25*a.rng.Float64(), a.Clock, a.rng)
	}
	a.afresh = true
	if a.Start == "chirp" {
		return shaken(chirp(a.model, a.rng), 0.12, a.Clock, a.rng)
	}
	return shaken(make([]float64, a.Clock.Steps), 0.4, a.Clock, a.rng)
}

// objective is the environment's at an easiness of 0, but for a little smoothing and a shifted grid.
func (a *agent) objective(easiness float64) *lattice.Adjoint {
	ph, grid := a.model.Physics, a.model.Grid()
	smoothing := lattice.Smoothing{Background: a.Background * math.Pow(50, easiness-1), Softness: 0.02 * math.Pow(25, easiness)}
	if ph.Over == lattice.Worst && ph.OmegaRange > 0 {
		// Where Ω takes an outcome through darkness, the information dips too narrowly for any grid to see.
		smoothing.Background = max(smoothing.Background, 0.05)
	}
	early := max(0, 2*easiness-1) // over by half way
	share := math.Pow(a.Coarse, easiness)
	if a.afresh {
		narrowing := math.Pow(a.Narrow, max(0, 1.25*easiness-0.25))
		ph.SigmaP, share, smoothing.Quantum = ph.SigmaP*narrowing, share*narrowing, a.Quantum*early
		ph.OmegaRange, ph.DepthError = ph.OmegaRange*(1-0.8*early), ph.DepthError*(1-0.8*early)
	}
	grid.Points, grid.Shift = int(share*float64(grid.Points)), 0.25+0.5*a.rng.Float64()
	objective := lattice.NewAdjoint(ph, a.Clock, grid)
	objective.Smoothing = smoothing
	return objective
}
