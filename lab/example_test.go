package lab_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/rotation"
)

func ExampleEstimator() {
	ctx := context.Background()
	shaking := lattice.FromRates(slices.Repeat([]float64{16, -16, 0, -16, 16}, 25), 0.25)
	gyroscope, err := task.New(rotation.Name, shaking.Duration(), settings.Values{"sigma_p": 0})
	if err != nil {
		log.Fatal(err)
	}
	rehearsal := lab.Rehearsal{Shots: 10, Atoms: 1e7}
	counts, err := rehearsal.Simulate(ctx, shaking, gyroscope.At(3e-5), rand.New(rand.NewPCG(1, 0)))
	if err != nil {
		log.Fatal(err)
	}
	estimator, err := lab.NewEstimator(ctx, shaking, gyroscope, metrology.Interval{Low: -1e-4, High: 1e-4})
	if err != nil {
		log.Fatal(err)
	}
	estimate, err := estimator.Estimate(ctx, counts, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Ω = %.1e ω_r\n", estimate.Value)
	// Output: Ω = 3.0e-05 ω_r
}
