package sac_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents/sac"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// A dial from 0 to 10 pays most at 7.
func Example() {
	s := sac.Defaults()
	s.Hidden, s.Warmup, s.LearningRate = []int{32}, 100, 0.01
	agent, err := sac.New(
		env.Spec{Observation: spaces.NewBox(1, 0, 1), Action: spaces.NewBox(1, 0, 10)},
		s,
		rand.New(rand.NewPCG(1, 2)),
	)
	obs := []float32{1}
	for step := 0; step < 1000 && err == nil; step++ {
		action := agent.Act(obs, true)
		err = agent.Observe(
			env.Transition{
				Obs:        obs,
				Action:     action,
				Reward:     -math.Abs(float64(action[0]) - 7),
				Next:       obs,
				Terminated: true,
			},
		)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", agent.Act(obs, false))
	// Output: [7]
}
