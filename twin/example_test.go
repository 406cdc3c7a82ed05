package twin_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/twin"
	"github.com/gyrogym/gyrogym/twin/shots"
	"github.com/gyrogym/gyrogym/twin/tof"
)

// run stands in for shots.Load.
func run(n int, force float64) *shots.Set {
	sim, err := tof.New(tof.Default(), force, 1)
	if err != nil {
		log.Fatal(err)
	}
	set := &shots.Set{Simulated: true}
	for i := range n {
		shot := make([]float32, shots.Pixels)
		sim.Next(shot)
		set.Shots, set.Names = append(set.Shots, shot), append(set.Names, fmt.Sprint(i))
	}
	return set
}

func Example() {
	ctx, settings := context.Background(), twin.DefaultSettings()
	settings.Detectors = []string{twin.Matched}
	model, err := twin.Train(ctx, run(100, 0), settings, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := model.Calibrate(ctx, run(50, 3e-26), 3e-26); err != nil {
		log.Fatal(err)
	}
	scores, err := model.Score(ctx, run(50, -2e-26))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0e N\n", stat.Mean(scores[twin.Matched], nil))
	// Output: -2e-26 N
}
