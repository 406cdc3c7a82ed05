package lab_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
)

func ExampleEstimateOmega() {
	protocol := lattice.FromRates(slices.Repeat([]float64{16, -16, 0, -16, 16}, 25), 0.25)
	physics := lattice.Paper()
	physics.SigmaP = 0

	rotating := physics
	rotating.Omega = 3e-5
	counts, err := analysis.SimulateCounts(protocol, rotating, 1e8, rand.New(rand.NewPCG(1, 0)))
	if err != nil {
		log.Fatal(err)
	}
	estimate, err := analysis.EstimateOmega(context.Background(), protocol, physics, counts, metrology.Interval{Low: -1e-4, High: 1e-4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Ω = %.1e ω_r\n", estimate.Omega)
	// Output: Ω = 3.0e-05 ω_r
}
