// Package toy registers an environment and two agents whose results are known, for the tests of the packages
// that run agents.
package toy

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing/fstest"
	"time"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// The names that the package registers.
const (
	// Env has episodes of Length steps. Each earns 1 − (action − env.target)². Its design is the actions;
	// the cheap score is the return plus Flattery, and the careful one the return.
	Env = "Toy-v0"
	// Learner moves its aim from 0 toward agent.goal by agent.rate of the way in each step.
	Learner = "toy"
	// Planner simulates RoundSteps steps a round, and aims 0.1 higher after each of its agent.rounds.
	Planner = "toy-planner"
)

// Figures of the toys.
const (
	Length     = 5
	Flattery   = 100
	RoundSteps = 1000
)

type envSettings struct {
	Target      float64 `range:"[-1,1]"`
	Observation string  `choices:"paper,full"`
}

type learnerSettings struct {
	Goal      float64 `range:"[-2,2]" search:"linear:-1,1"`
	Rate      float64 `range:"(0,1]" search:"log:0.01,1"`
	Noise     float64 `range:"[0,1]"`
	Luck      float64 // the spread of the goal between seeds
	Idle      int     `search:"int:1,9"`
	Colour    string  `choices:"red,green" search:"choice:red,green"`
	Hidden    []int
	Note      string
	DivergeAt int
	Fault     string  `choices:"none,nan,panic"`
	Sleep     float64 // seconds per step
}

func init() {
	env.Register(Env, envSettings{Target: 0.5, Observation: "paper"}, func(s envSettings) (env.Env, error) {
		return &task{target: s.Target}, nil
	})
	defaults := learnerSettings{
		Goal: 0.25, Rate: 0.1, Noise: 0.1, Idle: 1, Colour: "red", Hidden: []int{8}, Fault: "none",
	}
	agents.Register(Learner, defaults, func(spec env.Spec, s learnerSettings, rng *rand.Rand) (agents.Agent, error) {
		if _, ok := spec.Action.(spaces.Box); !ok {
			return nil, agents.ErrUnsupported
		}
		s.Goal += s.Luck * rng.NormFloat64()
		return &learner{learnerSettings: s, rng: rng}, nil
	}).Tables = fstest.MapFS{
		"tables/tuned.toml": {
			Data: []byte("[agent]\nrate = 0.2\n[env]\nobservation = 'full'\n[run]\nepisodes = 20"),
		},
		"tables/slow.toml":        {Data: []byte("[agent]\nrate = 0.02")},
		"tables/slow.Toy-v0.toml": {Data: []byte("[agent]\nrate = 0.01\nnoise = 0.2")},
	}
	agents.Register(Planner, planner{Rounds: 3}, func(_ env.Spec, p planner, _ *rand.Rand) (agents.Agent, error) {
		return &p, nil
	})
}

type task struct {
	target float64
	built  design
}

type design struct {
	actions []float32
	score   float64
}

func (*task) Spec() env.Spec {
	return env.Spec{Observation: spaces.NewBox(1, 0, Length), Action: spaces.NewBox(1, -2, 2), MaxSteps: Length}
}

func (t *task) Reset(uint64) []float32 {
	t.built = design{}
	return []float32{0}
}

func (t *task) Step(action []float32) (env.Step, error) {
	miss := float64(action[0]) - t.target
	t.built = design{append(t.built.actions, action[0]), t.built.score + 1 - miss*miss}
	steps := len(t.built.actions)
	return env.Step{Obs: []float32{float32(steps)}, Reward: 1 - miss*miss, Terminated: steps == Length}, nil
}

func (t *task) Score() float64     { return t.built.score + Flattery }
func (t *task) Design() env.Design { return design{slices.Clone(t.built.actions), t.built.score} }

func (d design) Score() (float64, error) { return d.score, nil }

func (d design) Write(w io.Writer, command string) error {
	_, err := fmt.Fprintf(w, "# command = %s\n%v\n", command, d.actions)
	return err
}

type learner struct {
	learnerSettings
	rng   *rand.Rand
	state struct{ Aim, Updates float64 }
}

func (l *learner) Act(_ []float32, explore bool) []float32 {
	aim := l.state.Aim
	switch {
	case l.Fault == "panic":
		panic("the toy was told to")
	case l.Fault == "nan":
		aim = math.NaN()
	case explore:
		aim += l.Noise * l.rng.NormFloat64()
	}
	return []float32{float32(max(-2, min(2, aim)))}
}

func (l *learner) Observe(env.Transition) error {
	time.Sleep(time.Duration(l.Sleep * float64(time.Second)))
	l.state.Aim += l.Rate * (l.Goal - l.state.Aim)
	l.state.Updates++
	if l.Updates() == l.DivergeAt {
		return agents.ErrDiverged
	}
	return nil
}

func (l *learner) Updates() int                 { return int(l.state.Updates) }
func (l *learner) SaveState(w io.Writer) error  { return binary.Write(w, binary.BigEndian, l.state) }
func (l *learner) LoadState(r io.Reader) error  { return binary.Read(r, binary.BigEndian, &l.state) }
func (l *learner) SavePolicy(w io.Writer) error { return l.SaveState(w) }
func (l *learner) LoadPolicy(r io.Reader) error { return l.LoadState(r) }

type planner struct {
	Rounds int
	done   int
}

func (p *planner) Plan(_ context.Context, _ env.Env, budget int) (agents.Round, error) {
	p.done++
	return agents.Round{Steps: min(RoundSteps, budget), Last: p.done == p.Rounds}, nil
}

func (p *planner) Act([]float32, bool) []float32 { return []float32{0.1 * float32(p.done)} }
func (*planner) Observe(env.Transition) error    { return nil }
