package grape

import (
	"context"
	"embed"
	"encoding/gob"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/script"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/lbfgs"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// Settings are the agent.* keys of "grape".
type Settings struct {
	Start      string  `choices:"random,chirp,two-path" file:"true" help:"how attempt 1 starts, or a protocol file"`
	Stages     int     `range:"[1,100]" search:"int:2,10" help:"objectives in an attempt, from easiest to true"`
	Iterations int     `range:"[1,1000000]" search:"int:100,2000" help:"the most gradients in a stage"`
	Background float64 `range:"[0,1]" search:"log:1e-3,1e-1" help:"population added to every order at first"`
	Quantum    float64 `range:"[0,1]" search:"linear:0,0.9" help:"share of quantum information early in an attempt"`
	Narrow     float64 `range:"(0,1]" search:"log:0.05,1" help:"share of σ_p early in a fresh attempt"`
	Coarse     float64 `range:"(0,1]" help:"share of the environment's quasimomenta at first"`
	Revisit    float64 `range:"[0,1]" help:"share of later attempts that perturb the best protocol"`
	Enough     float64 `range:"[0,inf]" help:"stop once the objective reaches this; 0 spends the whole budget"`
}

// Needs says which settings act only beside others.
func (Settings) Needs() settings.Needs {
	const sensor, staged = "run.env!=Splitter-v0 run.env!=Mirror-v0", "stages!=1"
	return settings.Needs{
		"background": sensor, "quantum": staged + " " + sensor,
		"narrow": staged + " env.sigma_p", "coarse": staged + " env.sigma_p",
	}
}

//go:embed tables
var tables embed.FS

func init() {
	defaults := Settings{
		Start: "chirp", Stages: 5, Iterations: 500,
		Background: 0.02, Quantum: 0.5, Narrow: 1, Coarse: 0.5, Revisit: 0.5,
	}
	entry := agents.Register("grape", defaults, newAgent)
	entry.Summary, entry.Tables = "a planner: adjoint gradients and bounded quasi-Newton ascent", tables
}

type agent struct {
	Settings
	progress
	model shaken.Model
	rng   *rand.Rand
	given []float64 // the start, unless it is drawn

	validation *task.Objective // on the environment's grid, which no stage climbs on
	objective  lbfgs.Objective // of the stage
	passesLeft int             // in this round
}

// progress is stored with gob, which matches fields by name: keep the names.
type progress struct {
	script.Player // its rates are the best so far
	Best          float64
	Attempts      int
	Stage         int
	Afresh        bool    // the attempt has a start of its own
	Shift         float64 // of the stage's grid
	Optimizer     *lbfgs.LBFGS
}

func newAgent(spec env.Spec, s Settings, rng *rand.Rand) (agents.Agent, error) {
	model, err := script.Model(spec, true)
	if err != nil {
		return nil, err
	}
	a := &agent{Settings: s, model: model, rng: rng}
	a.progress = progress{Player: script.NewPlayer(model.TimeGrid()), Stage: s.Stages, Best: -1}
	return a, a.readStart()
}

func (a *agent) SaveState(w io.Writer) error { return gob.NewEncoder(w).Encode(a.progress) }

func (a *agent) LoadState(r io.Reader) error {
	a.progress, a.objective = progress{}, nil
	return gob.NewDecoder(r).Decode(&a.progress)
}

// Plan climbs for a while, and keeps the result if it is the best so far.
func (a *agent) Plan(ctx context.Context, _ env.Env, budget int) (agents.Round, error) {
	const iterationsPerRound = 100
	passes := budget / a.Times.Steps
	if passes < iterationPasses+2 { // a given start is evaluated, and the result
		return agents.Round{Last: true}, nil
	}
	a.passesLeft = passes - 1
	if a.Optimizer == nil && a.given != nil {
		a.offer(a.given)
		a.passesLeft--
	}
	if a.Optimizer == nil || a.Optimizer.Converged || a.Optimizer.Iterations >= a.Iterations {
		a.nextStage()
	} else if a.objective == nil {
		a.objective = a.newObjective()
	}
	l := a.Optimizer
	until := min(a.Iterations, l.Iterations+iterationsPerRound)
	for l.Iterations < until && !l.Converged && a.passesLeft >= iterationPasses && ctx.Err() == nil {
		l.Iterate(a.objective)
		agents.Simulated(ctx, (passes-a.passesLeft)*a.Times.Steps)
	}
	a.offer(l.X)
	last := a.passesLeft < iterationPasses || a.Enough > 0 && a.Best >= a.Enough
	return agents.Round{Steps: (passes - a.passesLeft) * a.Times.Steps, Last: last}, nil
}

// iterationPasses is the cost of a value and its gradient, in passes over the time grid: going back takes two.
const iterationPasses = 3

// A metered objective counts its passes, and turns a line search away from a point that it could not pay to move to.
type metered struct {
	lbfgs.Objective
	passesLeft *int
}

func (m metered) Value(x []float64) float64 {
	if *m.passesLeft < iterationPasses {
		return math.Inf(-1)
	}
	*m.passesLeft--
	return m.Objective.Value(x)
}

func (m metered) Gradient(dst []float64) {
	*m.passesLeft -= iterationPasses - 1
	m.Objective.Gradient(dst)
}

func (a *agent) offer(rates []float64) {
	if a.validation == nil {
		a.validation = task.NewObjective(a.model.Problem, a.Times, a.model.Grid())
	}
	if value := a.validation.Value(rates); value > a.Best {
		a.Best, a.Rates = value, slices.Clone(rates)
	}
}

// nextStage starts on the next objective, or on the first of a new attempt.
func (a *agent) nextStage() {
	var rates []float64
	a.Stage++
	if a.Stage < a.Stages {
		rates = a.Optimizer.X
	} else {
		rates = a.nextStart()
		a.Stage = 0
		a.Attempts++
	}
	a.Shift = 0.25 + 0.5*a.rng.Float64()
	a.objective = a.newObjective()
	a.Optimizer = lbfgs.New(a.objective, rates, a.Times.Rate)
}

// newObjective returns the stage's. The last is the environment's, but for a little smoothing and a shifted grid.
func (a *agent) newObjective() lbfgs.Objective {
	easiness := float64(a.Stages-1-a.Stage) / float64(max(a.Stages-1, 1))
	problem, grid := a.model.Problem, a.model.Grid()
	smoothing := task.Smoothing{
		Background: a.Background * math.Pow(50, easiness-1),
		Softness:   0.02 * math.Pow(25, easiness),
	}
	if problem.Over == task.Worst && problem.OmegaRange > 0 {
		// Where Ω takes an outcome through darkness, the information dips too narrowly for any grid to see.
		smoothing.Background = max(smoothing.Background, 0.05)
	}
	share := math.Pow(a.Coarse, easiness)
	if a.Afresh {
		early := max(0, 2*easiness-1) // over by half way
		narrowing := math.Pow(a.Narrow, max(0, 1.25*easiness-0.25))
		share *= narrowing
		smoothing.Quantum = a.Quantum * early
		problem.SigmaP *= narrowing
		problem.Trap *= narrowing // the packet is longer, and would be squeezed the more
		problem.OmegaRange *= 1 - 0.8*early
		problem.DepthError *= 1 - 0.8*early
	}
	grid.Points, grid.Shift = int(share*float64(grid.Points)), a.Shift
	objective := task.NewObjective(problem, a.Times, grid)
	objective.Smoothing = smoothing
	return metered{objective, &a.passesLeft}
}
