package es

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// A strategy breeds generations from a parent, and moves the parent by their returns.
type strategy interface {
	// breed begins a generation, and returns its size.
	breed(parent []float64) int
	// offspring writes the parameters of member k.
	offspring(dst, parent []float64, k int)
	// selectFrom takes a return for each member, when a share of the budget is spent.
	selectFrom(returns, parent []float64, spent float64)
	// forget drops what would mislead in another stage of a curriculum.
	forget()
}

// An Agent is an [agents.Batcher]: each of its environments plays one member of the generation after another.
type Agent struct {
	agents.Scalars
	progress
	strategy strategy
	spent    float64 // share of the budget

	players []*policy // one for each environment
	greedy  *policy   // the parent's
	step    int       // of the greedy episode

	scratch         []float64
	action, actions []float32
}

// progress is stored with gob, which matches fields by name: keep the names.
type progress struct {
	Parent         []float64
	Returns        []float64 // of the generation; empty between two
	Started, Ended int       // of its members
	Generations    int
	Episodes       []episode // under way in each environment
	Adam           *adam
	LBFGS          *quasiNewton
}

type episode struct {
	Member     int // or spare
	Parameters []float32
	Steps      int
	Return     float64
}

// spare marks an episode that counts for no member, since all of them had started.
const spare = -1

// New returns an untrained agent.
func New(spec env.Spec, s Settings, rng *rand.Rand) (*Agent, error) {
	if err := settings.Check(s, "agent."); err != nil {
		return nil, err
	}
	first, err := newPolicy(spec, s, rng)
	if err != nil {
		return nil, err
	}
	n, dim := len(first.parameters), spec.Action.Dim()
	if limit := maxNumbers / (2*s.Envs + 2*s.Pairs + quasiNewtonCopies); n > limit {
		return nil, input.Errorf("the policy has %d parameters, above the limit of %d for this agent.envs", n, limit)
	}
	a := &Agent{
		greedy: first, scratch: make([]float64, n), action: make([]float32, dim), actions: make([]float32, s.Envs*dim),
		progress: progress{Parent: make([]float64, n), Episodes: make([]episode, s.Envs)},
	}
	widen(a.Parent, first.parameters)
	for range s.Envs {
		a.players = append(a.players, first.clone())
	}
	if s.Update == "adam" {
		a.Adam = newAdam(n, s, rng)
		a.strategy = a.Adam
		return a, nil
	}
	if _, discrete := spec.Action.(spaces.Discrete); discrete || spec.Chance != nil {
		return nil, fmt.Errorf("%w: agent.update = lbfgs needs Box actions and no chance; take adam",
			agents.ErrUnsupported)
	}
	a.LBFGS = newQuasiNewton(n, s, first.listed > 0 && dim == 1, rng)
	a.strategy = a.LBFGS
	return a, nil
}

func widen(dst []float64, src []float32) {
	for i, x := range src {
		dst[i] = float64(x)
	}
}

// Envs is the setting agent.envs.
func (a *Agent) Envs() int { return len(a.players) }

// Updates counts generations.
func (a *Agent) Updates() int { return a.Generations }

// SetProgress lets Adam's step size follow the budget.
func (a *Agent) SetProgress(share float64) { a.spent = share }

// StartEpisode goes back to the parent's first action.
func (a *Agent) StartEpisode() { a.step = 0 }

// StartStage gives up the generation under way, whose returns are of the earlier stage.
func (a *Agent) StartStage() {
	a.Returns = a.Returns[:0]
	for i := range a.Episodes {
		a.Episodes[i].Member = spare
	}
	a.strategy.forget()
}

// Act returns the parent's action, or with explore a member's.
func (a *Agent) Act(obs []float32, explore bool) []float32 {
	if explore {
		return a.ActBatch(obs)
	}
	a.greedy.act(a.action, obs, a.step)
	a.step++
	return a.action
}

// ActBatch returns the action of each environment's member.
func (a *Agent) ActBatch(obs []float32) []float32 {
	width, dim := len(obs)/len(a.players), len(a.action)
	for i, player := range a.players {
		if a.Episodes[i].Steps == 0 {
			a.assign(i)
		}
		player.act(a.actions[i*dim:][:dim], obs[i*width:][:width], a.Episodes[i].Steps)
	}
	return a.actions
}

// assign gives environment i the next member, or the parent if there is none.
func (a *Agent) assign(i int) {
	if len(a.Returns) == 0 {
		size := a.strategy.breed(a.Parent)
		a.Returns, a.Started, a.Ended = slices.Grow(a.Returns, size)[:size], 0, 0
	}
	member, parameters := spare, a.Parent
	if a.Started < len(a.Returns) {
		member, parameters = a.Started, a.scratch
		a.strategy.offspring(parameters, a.Parent, member)
		a.Started++
	}
	a.players[i].set(parameters)
	a.Episodes[i] = episode{Member: member, Parameters: a.players[i].parameters}
}

// Observe is ObserveBatch for an agent with one environment.
func (a *Agent) Observe(t env.Transition) error { return a.ObserveBatch([]env.Transition{t}) }

// ObserveBatch adds up the rewards, and moves the parent when the generation's last episode ends.
func (a *Agent) ObserveBatch(ts []env.Transition) error {
	if len(ts) != len(a.players) {
		return fmt.Errorf("es got %d transitions at once, and agent.envs is %d", len(ts), len(a.players))
	}
	for i := range ts {
		e := &a.Episodes[i]
		e.Steps++
		e.Return += ts[i].Reward
		if !ts[i].Terminated && !ts[i].Truncated {
			continue
		}
		e.Steps = 0
		if e.Member != spare {
			a.Returns[e.Member] = e.Return
			a.Ended++
		}
	}
	if len(a.Returns) > 0 && a.Ended == len(a.Returns) {
		a.Log("return_deviation", stat.StdDev(a.Returns, nil))
		a.strategy.selectFrom(a.Returns, a.Parent, a.spent)
		a.greedy.set(a.Parent)
		a.Generations++
		a.Returns = a.Returns[:0]
	}
	return nil
}
