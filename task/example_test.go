package task_test

import (
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/lattice"
)

func ExampleScore() {
	rates := make([]float64, 125)
	for i := range rates {
		rates[i] = 16 * math.Sin(float64(i))
	}
	result, err := lattice.Score(lattice.FromRates(rates, 0.25), lattice.Paper())
	if err != nil {
		panic(err)
	}
	fmt.Printf("resolved %.2f, behind a camera %.2f, bound %.2f\n", result.Resolved, result.Camera, result.Quantum)
	// Output: resolved 2.19, behind a camera 0.05, bound 7.98
}
