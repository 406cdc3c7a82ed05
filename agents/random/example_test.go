package random_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents/random"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

func ExampleNew() {
	spec := env.Spec{Action: spaces.NewBox(2, -1, 1)}
	agent := random.New(spec, rand.New(rand.NewPCG(1, 2)))
	fmt.Println(spec.Action.Contains(agent.Act(nil, true)))
	// Output: true
}
