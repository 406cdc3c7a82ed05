package agents_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// A constant always takes one action.
type constant []float32

func (c constant) Act([]float32, bool) []float32 { return c }
func (constant) Observe(env.Transition) error    { return nil }

func init() {
	type Settings struct {
		Action int `help:"the action to take" range:"[0,2]"`
	}
	agents.Register("constant", Settings{Action: 1}, func(_ env.Spec, s Settings, _ *rand.Rand) (agents.Agent, error) {
		return constant{float32(s.Action)}, nil
	})
}

func Example() {
	entry, err := agents.Lookup("constant")
	if err != nil {
		log.Fatal(err)
	}
	agent, err := entry.New(env.Spec{}, settings.Values{"action": 2}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(agent.Act(nil, false))

	_, err = entry.New(env.Spec{}, settings.Values{"acton": 2}, nil)
	fmt.Println(err)
	// Output:
	// [2]
	// unknown setting "agent.acton": did you mean "agent.action"?
}
