package lattice_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyrogym/gyrogym/lattice"
)

// In a lattice at rest, the atoms stay in the ground state.
func ExampleSimulation() {
	simulation := lattice.Simulation{
		Depth:    10,
		Protocol: lattice.FromRates([]float64{0}, 2),
		Grid:     lattice.Grid{Reach: 8, Step: 0.0625},
	}
	final, err := simulation.Final(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the orders −1, 0 and 1 hold %.3f\n", final.Populations()[final.Reach-1:final.Reach+2])
	// Output: the orders −1, 0 and 1 hold [0.135 0.726 0.135]
}
