package ddqn_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents/ddqn"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// The agent finds which of three levers pays.
func ExampleNew() {
	spec := env.Spec{Observation: spaces.NewBox(1, 0, 1), Action: spaces.Discrete{N: 3}, MaxSteps: 1}
	agent, err := ddqn.New(spec, ddqn.Defaults(), rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		log.Fatal(err)
	}
	obs, pays := []float32{1}, []float64{0, 0, 1}
	for range 300 {
		action := agent.Act(obs, true)
		t := env.Transition{Obs: obs, Action: action, Reward: pays[int(action[0])], Next: obs, Terminated: true}
		if err := agent.Observe(t); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(agent.Act(obs, false))
	// Output: [2]
}
