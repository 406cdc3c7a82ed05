package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func Example() {
	config, err := train.Resolve("", settings.Values{
		"run.env": "Pendulum-v1", "run.agent": "random", "run.episodes": 3,
	})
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
	result, err := run.Evaluate(context.Background())
	fmt.Println(config.Command())
	fmt.Println(result.Steps, result.MeanReturn < -500, err)
	// Output:
	// gyrogym train --env Pendulum-v1 --agent random --seed 1 --episodes 3
	// 600 true <nil>
}
