package task_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/rotation"
)

func ExampleScore() {
	rates := make([]float64, 125)
	for i := range rates {
		rates[i] = 16 * math.Sin(float64(i))
	}
	problem, err := task.New(rotation.Name, 31.25, nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := task.Score(context.Background(), lattice.FromRates(rates, 0.25), problem)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("resolved %.2f, behind a camera %.2f, bound %.2f\n",
		result.Value(), result.Figure(task.CameraFisher), result.Figure(task.QuantumFisher))
	// Output: resolved 2.19, behind a camera 0.05, bound 7.98
}
