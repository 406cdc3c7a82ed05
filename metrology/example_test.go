package metrology_test

import (
	"fmt"
	"log"
	"math"

	"github.com/gyrogym/gyrogym/metrology"
)

// An interferometer with two ports sends an atom to the first with probability (1 + sin θ)/2.
func Example() {
	counts := []float64{6000, 4000}
	posterior, err := metrology.NewPosterior(func(theta float64) float64 {
		p := (1 + math.Sin(theta)) / 2
		return metrology.LogLikelihood(counts, []float64{p, 1 - p})
	}, metrology.Interval{Low: -1, High: 1}, 16)
	if err != nil {
		log.Fatal(err)
	}
	mean, deviation := posterior.MeanStdDev()
	bound := metrology.CramerRao(metrology.Fisher([]float64{0.5, 0.5}, []float64{0.5, -0.5}), 10_000)
	fmt.Printf("θ = %.3f ± %.3f; the bound is %.3f\n", mean, deviation, bound)
	// Output: θ = 0.201 ± 0.010; the bound is 0.010
}
