package sac_test

import (
	"context"
	"fmt"
	"log"

	_ "github.com/gyrogym/gyrogym/agents/sac"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func Example() {
	config, err := train.Resolve("", settings.Values{"run.agent": "sac", "run.env": "Pendulum-v1", "run.steps": 10_000})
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
	fmt.Println(result.MeanReturn > -600, err)
	// Output: true <nil>
}
