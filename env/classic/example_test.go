package classic_test

import (
	"fmt"

	"github.com/gyrogym/gyrogym/env"
)

// Pushing the cart toward where the pole is falling keeps it up until the time limit.
func Example() {
	e, _ := env.Make("CartPole-v1", nil)
	step, total := env.Step{Obs: e.Reset(1)}, 0.0
	for !step.Done() {
		action := []float32{0}
		if angle, spin := step.Obs[2], step.Obs[3]; angle+spin/2 > 0 {
			action[0] = 1
		}
		step, _ = e.Step(action)
		total += step.Reward
	}
	fmt.Println(total, step.Truncated)
	// Output: 500 true
}
