package beam_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
)

// A planner can be driven without the training loop: plan a round, then play the plan.
func Example() {
	e, _ := env.Make("GyroPlaneWave-v0", nil)
	entry, _ := agents.Lookup("beam")
	agent, err := entry.New(e.Spec(), settings.Values{"width": 4000}, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := agent.(agents.Planner).Plan(context.Background(), e, 1e6); err != nil {
		log.Fatal(err)
	}
	for step := (env.Step{Obs: e.Reset(0)}); !step.Done(); {
		step, _ = e.Step(agent.Act(step.Obs, false))
	}
	fmt.Println("above 20 I_Sagnac:", e.(env.Designer).Score() > 20)
	// Output: above 20 I_Sagnac: true
}
