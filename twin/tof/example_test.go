package tof_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/gyrogym/gyrogym/twin/tof"
)

func Example() {
	s := tof.Default()
	sim, err := tof.New(s, 2e-26, 1)
	if err != nil {
		log.Fatal(err)
	}
	shot := make([]float32, s.Size*s.Size)
	sim.Next(shot)
	fmt.Printf("q = %.3f photon momenta, peak optical density %.0f\n", s.Quasimomentum(2e-26), slices.Max(shot))
	// Output: q = 0.032 photon momenta, peak optical density 2
}
