package grape_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

func Example() {
	config, err := train.Resolve("", settings.Values{
		"run.env": "GyroPlaneWave-v0", "run.agent": "grape", "run.steps": 2e5, "agent.quantum": 0,
	})
	if err != nil {
		log.Fatal(err)
	}
	run, err := train.New(config)
	if err == nil {
		err = run.Train(context.Background(), 1, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
	result, _ := run.Evaluate(context.Background())
	fisher, _ := result.Best.Score(context.Background())
	fmt.Println("above 50 I_Sagnac:", fisher > 50)
	// Output: above 50 I_Sagnac: true
}
