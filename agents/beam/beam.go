package beam

import (
	"context"
	"embed"
	"encoding/gob"
	"io"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/internal/script"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// Settings are the agent.* keys of "beam".
type Settings struct {
	Width       int `range:"[1,10000000]" search:"int:100,3000" help:"states that an opening search keeps"`
	WindowWidth int `range:"[1,10000000]" search:"int:10,300" help:"states that a search of the longest window keeps"`
	Patience    int `range:"[0,10000]" search:"int:1,12" help:"windows in a row that may fail before the next opening"`
}

// Needs says which settings act only beside others.
func (Settings) Needs() settings.Needs {
	return settings.Needs{"window_width": "patience"}
}

//go:embed tables
var tables embed.FS

func init() {
	entry := agents.Register("beam", Settings{Width: 600, WindowWidth: 40, Patience: 4}, newAgent)
	entry.Summary, entry.Tables = "a planner: beam search, then searches of windows of the protocol", tables
}

const (
	shortestWindow, longestWindow = 16, 128
	shortlist                     = 16 // protocols from a search that are validated
)

type agent struct {
	Settings
	progress
	model shaken.Model
	rng   *rand.Rand
	steps int

	// Openings take the fastest grid, and windows a finer one that moves every round. Validation has the
	// environment's, which no search sees, so that none profits from its grid.
	opener, windows, validation searcher
}

// progress is stored with gob, which matches fields by name: keep the names.
type progress struct {
	script.Player // its rates are the best so far
	Best          float64
	Current       []float64 // the protocol whose windows are being searched
	Value         float64   // its objective
	Failures      int
}

func (a *agent) SaveState(w io.Writer) error { return gob.NewEncoder(w).Encode(a.progress) }

func (a *agent) LoadState(r io.Reader) error {
	a.progress = progress{}
	return gob.NewDecoder(r).Decode(&a.progress)
}

func newAgent(spec env.Spec, s Settings, rng *rand.Rand) (agents.Agent, error) {
	model, err := script.Model(spec, false)
	if err != nil {
		return nil, err
	}
	a := &agent{Settings: s, model: model, rng: rng}
	a.progress = progress{Player: script.NewPlayer(model.TimeGrid()), Best: unfit}
	times := a.Times
	times.Discrete = true
	a.opener = searcher{times: times, steps: &a.steps}
	a.windows, a.validation = a.opener, a.opener
	a.opener.setGrid(model.Problem, a.grid(0))
	a.setWindowsGrid()
	a.validation.setGrid(model.Problem, model.Grid())

	slotBytes := func(s *searcher) int { return 2*s.workers[0].StateBytes()/s.copies + 4*times.Steps + 64 }
	bytes := s.Width*slotBytes(&a.opener) + s.WindowWidth*longestWindow/shortestWindow*slotBytes(&a.windows)
	if bytes > env.MaxBytes {
		return nil, input.Errorf("agent.width and agent.window_width need %d MB, past the limit of %d",
			bytes>>20, env.MaxBytes>>20)
	}
	return a, nil
}

// grid has a share of the environment's quasimomenta, though enough to search on, at a random shift.
func (a *agent) grid(share float64) task.Grid {
	grid := a.model.Grid()
	enough := a.model.Problem.SearchGrid(a.Times).Points
	grid.Points = min(grid.Points, max(enough, int(share*float64(grid.Points))))
	grid.Shift = a.rng.Float64() - 0.5
	return grid
}

// setWindowsGrid leaves out the trap, since a window's propagators keep the quasimomenta apart.
func (a *agent) setWindowsGrid() {
	problem := a.model.Problem
	problem.Trap = 0
	a.windows.setGrid(problem, a.grid(1./3))
}

// Plan runs one search: an opening, or a window.
func (a *agent) Plan(ctx context.Context, _ env.Env, budget int) (agents.Round, error) {
	a.steps = 0
	keep := max(1, min(shortlist, budget/(16*a.Times.Steps)))
	budget -= keep * a.Times.Steps // for validation
	first := a.Current == nil
	opening := first || a.Failures >= a.Patience || a.longestAffordable(budget) < 1
	var found [][]float64
	switch {
	case first:
		found = a.openPlainly(ctx, budget, keep)
	case opening:
		found = a.openWithEcho(ctx, budget, keep)
	default:
		found = a.searchWindow(ctx, budget, keep)
	}
	best, value := a.validation.best(ctx, found, 1)
	a.Failures++
	if len(best) > 0 && (opening || value > a.Value) {
		a.Current, a.Value, a.Failures = best[0], value, 0
	}
	if a.Value > a.Best && a.Current != nil {
		a.Rates, a.Best = a.Current, a.Value
	}
	if first {
		a.Failures = a.Patience - 1 // echoes start higher, so leave the time to them
	}
	return agents.Round{Steps: a.steps, Last: found == nil}, nil
}

func (a *agent) openPlainly(ctx context.Context, budget, keep int) [][]float64 {
	steps := a.Times.Steps
	shaped := func(tick int) task.Potential { return task.Shaping(tick, steps) }
	// It is kept narrow, so that there is soon a result.
	w := window{to: min(steps, budget/4), width: max(1, a.Width/8), potential: shaped}
	return a.opener.search(ctx, a.Rates, a.opener.afford(w, budget, 0), keep)
}

// openWithEcho searches the first half for quantum information, held in few orders at half time. The second half
// is the first played backwards, under which each arm retraces its climb.
func (a *agent) openWithEcho(ctx context.Context, budget, keep int) [][]float64 {
	const mostEchoes = 20000
	steps := a.Times.Steps
	half := (steps + 1) / 2
	purity := 0.4 * math.Pow(8, a.rng.Float64())
	lead := float64(steps) * (0.05 + 0.2*a.rng.Float64())
	horizon := half + a.rng.IntN(steps/4+1)
	potential := func(tick int) task.Potential {
		return task.Potential{Horizon: horizon, Purity: purity * max(0, 1-float64(half-tick)/lead)}
	}
	width := max(1, int(float64(a.Width)*(0.5+0.5*a.rng.Float64())))
	// Each two units of width give an echo to play, and there is one more.
	w := a.opener.afford(window{to: half, width: width, potential: potential}, budget-steps, half)
	echoes := a.opener.search(ctx, a.Rates, w, min(w.width/2+1, mostEchoes*125/steps))
	for _, rates := range echoes {
		for i := range steps / 2 {
			rates[steps-1-i] = rates[i]
		}
	}
	best, _ := a.opener.best(ctx, echoes, keep)
	return best
}

// tailCosts bounds the steps that a window takes to reach it and the protocol's end, and for each tick's propagator.
func (a *agent) tailCosts() (once, perTick int) {
	orders := 2*a.model.Grid().Reach + 1
	return (a.Times.Steps + 1) * orders, orders * stride
}

// longestAffordable is the length of the window whose propagators take half of what the budget has for it.
func (a *agent) longestAffordable(budget int) int {
	once, perTick := a.tailCosts()
	return (budget - once) / (2 * perTick)
}

func (a *agent) searchWindow(ctx context.Context, budget, keep int) [][]float64 {
	steps := a.Times.Steps
	length := int(shortestWindow * math.Pow(1.5*longestWindow/shortestWindow, a.rng.Float64()))
	length = min(length, longestWindow, steps, a.longestAffordable(budget))
	from := max(0, min(steps-length, a.rng.IntN(steps-length/2+1)-length/4))
	width := a.WindowWidth * longestWindow / max(length, shortestWindow)
	// A little quantum information lets the search pass through protocols that would be good but for their ending.
	classical := 1 - 0.5*max(0, 2*a.rng.Float64()-1)
	potential := func(tick int) task.Potential {
		return task.Potential{Classical: 1 - (1-classical)*float64(from+length-tick)/float64(length)}
	}
	a.setWindowsGrid()
	once, perTick := a.tailCosts()
	w := window{from: from, to: from + length, width: width, potential: potential, guided: true}
	return a.windows.search(ctx, a.Current, a.windows.afford(w, budget-once-length*perTick, 0), keep)
}
