package tune_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gyrogym/gyrogym/internal/toy"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
	"github.com/gyrogym/gyrogym/tune"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	dir, err := os.MkdirTemp("", "study")
	check(err)
	defer os.RemoveAll(dir)

	// The toy agent does best when its goal is 0.5.
	config, err := train.Resolve("", settings.Values{"run.env": toy.Env, "run.agent": toy.Learner})
	check(err)
	study, err := tune.Open(dir, tune.Plan{
		Config: config, Space: tune.Space{{Key: "agent.goal", Low: -1, High: 1}}, Seed: 1, Seeds: 1,
		Objective: tune.ObjectiveFinal, Sampler: tune.SamplerTPE, Pruner: tune.PrunerHalving,
	}, tune.Limits{Trials: 30, Parallel: 1, Finalists: 3, FreshSeeds: 5})
	check(err)
	defer study.Close()

	check(study.Search(context.Background(), tune.Local, nil))
	result, err := study.Result()
	check(err)
	fmt.Printf("%.1f\n", result.Best.AgentSettings["goal"])
	// Output: 0.5
}
