package count_test

import (
	"context"
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/lab/count"
	"github.com/gyrogym/gyrogym/twin/shots"
)

func ExampleCount() {
	// An optical density with a quarter of the atoms in order -1, and the rest in order 0.
	image := shots.Image{Width: 60, Height: 40}
	for row := range image.Height {
		for col := range image.Width {
			peak := func(x int) float64 { return math.Exp(-float64((col-x)*(col-x)+(row-20)*(row-20)) / 12) }
			image.Values = append(image.Values, 0.3*peak(10)+0.9*peak(30))
		}
	}
	settings := count.Settings{Zero: count.Point{31, 19}, First: count.Point{50, 21}, Atoms: 1000}
	result, err := count.Count(context.Background(), count.Images(image), settings, nil)
	if err != nil {
		panic(err)
	}
	fmt.Printf("order 0 is at %.1f\n", result.Zero)
	fmt.Printf("orders %d hold %.0f\n", result.Orders[:2], result.Shots[0].Count[:2])
	// Output:
	// order 0 is at [30.0 20.0]
	// orders [-1 0] hold [250 750]
}
