package twopath_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/rotation"
	"github.com/gyrogym/gyrogym/task/twopath"
)

func ExampleBaseline() {
	problem, err := task.New(rotation.Name, 31.25, settings.Values{"sigma_p": 0})
	if err != nil {
		log.Fatal(err)
	}
	baseline, err := twopath.Baseline(context.Background(), problem)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("above 4 I_Sagnac:", baseline.Value() > 4)
	// Output: above 4 I_Sagnac: true
}
