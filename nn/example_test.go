package nn_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/nn"
)

// A network learns exclusive or, by least squares.
func Example() {
	net, err := nn.New(nn.DefaultSettings, nn.MLP(2, []int{8}, 1, nn.Tanh), rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		log.Fatal(err)
	}
	adam := nn.NewAdam(0.02, 0.9, 0.999, 1e-8, net)
	x, want := []float32{0, 0, 0, 1, 1, 0, 1, 1}, []float32{-1, 1, 1, -1}
	dy := make([]float32, len(want))
	for range 500 {
		for i, y := range net.Forward(x) {
			dy[i] = y - want[i]
		}
		net.Backward(dy, nil)
		adam.Step()
	}
	fmt.Printf("%.2f\n", net.Forward(x))
	// Output: [-1.00 1.00 1.00 -1.00]
}
