package ppo_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents/ppo"
	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
)

// Package train has this loop, with budgets and run folders.
func Example() {
	s := ppo.Defaults()
	poles := make([]env.Env, s.Envs)
	for i := range poles {
		poles[i], _ = env.Make("CartPole-v1", nil)
	}
	agent, err := ppo.New(poles[0].Spec(), s, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		log.Fatal(err)
	}
	envs, longest := env.NewVector(poles, 1), 0
	envs.OnEpisode = func(e env.Episode) { longest = max(longest, e.Steps) }
	for range 8000 {
		transitions, err := envs.Step(agent.ActBatch(envs.Obs()))
		if err == nil {
			err = agent.ObserveBatch(transitions)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("the pole stood for", longest, "steps")
	// Output: the pole stood for 500 steps
}
