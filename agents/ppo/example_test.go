package ppo_test

import (
	"context"
	"fmt"
	"log"

	_ "github.com/gyrogym/gyrogym/agents/ppo"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func Example() {
	config, err := train.Resolve("", settings.Values{"run.agent": "ppo", "run.env": "CartPole-v1", "run.steps": 20_000})
	if err != nil {
		log.Fatal(err)
	}
	run, err := train.New(config)
	if err != nil {
		log.Fatal(err)
	}
	if err := run.Train(context.Background(), 1, nil); err != nil {
		log.Fatal(err)
	}
	result, err := run.Judge()
	fmt.Println(result.MeanReturn > 150, err)
	// Output: true <nil>
}
