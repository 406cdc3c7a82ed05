package agenttest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// A probe is a tiny decision process. Each state offers two moves: a Discrete action picks one, and a
// Box action picks the one for its half of the box.
type probe struct {
	name   string
	states []state
}

type state struct {
	start bool
	moves [2]move
	best  int    // the better move at any discount from 0.6 up
	blame string // what taking the other one suggests; empty where both are alike
}

type move struct {
	reward                float64
	next                  int
	terminated, truncated bool
}

func end(reward float64) move { return move{reward: reward, terminated: true} }

// pays is a state that ends the episode with a reward.
func pays(reward float64, start bool) state {
	return state{start: start, moves: [2]move{end(reward), end(reward)}}
}

// dilemma is a pair of starting states with their moves swapped, so that no fixed action passes.
func dilemma(better, worse move, blame string) []state {
	return []state{{true, [2]move{better, worse}, 0, blame}, {true, [2]move{worse, better}, 1, blame}}
}

func probes() []probe {
	const rich, poor = 0, 1
	// Episodes start in these too, so that their values, 2 and −6, can be learned, and the mean value
	// of a fresh start is below zero.
	known := func(more []state) []state { return append([]state{pays(2, true), pays(-6, true)}, more...) }
	return []probe{
		{"reward", dilemma(end(1), end(0), "it does not follow the immediate reward")},
		{"delay", append([]state{pays(2, false)},
			dilemma(move{next: rich}, end(0.5), "it does not credit an action with a later reward")...)},
		{"truncation", known(dilemma(move{next: rich, truncated: true}, end(0.5),
			"a truncated step must take the value of its own Next, not zero or that of the following reset"))},
		{"termination", known(dilemma(
			move{reward: 1, next: poor, terminated: true, truncated: true},
			move{next: rich, terminated: true, truncated: true},
			"nothing follows a terminated step, even if it is also truncated"))},
	}
}

func (p probe) truncates() bool {
	return slices.ContainsFunc(p.states, func(s state) bool { return s.moves[0].truncated || s.moves[1].truncated })
}

// probeSpaces has a box away from zero, to catch actions that are not brought into it.
func probeSpaces() []spaces.Space {
	return []spaces.Space{spaces.Discrete{N: 2}, spaces.NewBox(1, 2, 6)}
}

func chosenMove(space spaces.Space, action []float32) int {
	if box, ok := space.(spaces.Box); ok {
		return min(int(2*(action[0]-box.Low[0])/(box.High[0]-box.Low[0])), 1)
	}
	return int(action[0])
}

// A probeEnv shows the state as a one-hot vector.
type probeEnv struct {
	probe
	space spaces.Space
	state int
}

func (p probe) on(space spaces.Space) func() (env.Env, error) {
	return func() (env.Env, error) { return &probeEnv{probe: p, space: space}, nil }
}

func (p *probeEnv) Spec() env.Spec {
	return env.Spec{Observation: spaces.NewBox(len(p.states), 0, 1), Action: p.space, MaxSteps: 2}
}

func (p *probeEnv) Reset(seed uint64) []float32 {
	rng := rand.New(rand.NewPCG(seed, 0))
	for {
		p.state = rng.IntN(len(p.states))
		if p.states[p.state].start {
			return p.observe(p.state)
		}
	}
}

func (p *probeEnv) Step(action []float32) (env.Step, error) {
	m := p.states[p.state].moves[chosenMove(p.space, action)]
	p.state = m.next
	return env.Step{Obs: p.observe(m.next), Reward: m.reward, Terminated: m.terminated, Truncated: m.truncated}, nil
}

func (p probe) observe(state int) []float32 {
	obs := make([]float32, len(p.states))
	obs[state] = 1
	return obs
}

// evaluate returns the first wrong choice of the greedy policy.
func (p probe) evaluate(s *session) error {
	for i, state := range p.states {
		action, err := s.greedy(p.observe(i))
		if err != nil {
			return err
		}
		if state.blame != "" && chosenMove(s.spec.Action, action) != state.best {
			return fmt.Errorf("the probe %q is not solved: %s", p.name, state.blame)
		}
	}
	return nil
}
