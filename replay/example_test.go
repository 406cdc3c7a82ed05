package replay_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/replay"
	"github.com/gyrogym/gyrogym/spaces"
)

func Example() {
	spec := env.Spec{Observation: spaces.NewBox(1, 0, 9), Action: spaces.Discrete{N: 2}}
	buffer, err := replay.New(spec, replay.Settings{Capacity: 1000, Gamma: 0.5, Steps: 2})
	if err != nil {
		log.Fatal(err)
	}
	buffer.Add(env.Transition{Obs: []float32{0}, Action: []float32{1}, Reward: 1, Next: []float32{1}})
	buffer.Add(env.Transition{Obs: []float32{1}, Action: []float32{0}, Reward: 4, Next: []float32{2}})
	b := buffer.Sample(1, rand.New(rand.NewPCG(1, 2)))
	fmt.Printf("Q(%v, %v) should be %v + %v·V(%v)\n", b.Obs[0], b.Action[0], b.Reward[0], b.Discount[0], b.Next[0])
	// Output: Q(0, 1) should be 3 + 0.25·V(2)
}
