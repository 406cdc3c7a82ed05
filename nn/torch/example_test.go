//go:build torch

package torch_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	gotchnn "github.com/sugarme/gotch/nn"
	"github.com/sugarme/gotch/ts"

	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/nn/torch"
)

func ExampleRegister() {
	torch.Register("linear", func(root *gotchnn.Path, a nn.Architecture) ts.ModuleT {
		return gotchnn.NewLinear(root, int64(a.Inputs), int64(a.Outputs()), gotchnn.DefaultLinearConfig())
	})
	s := nn.Settings{Backend: "torch", Network: "linear"}
	net, err := nn.New(s, nn.MLP(4, nil, 3, nn.ReLU), rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(net.Forward([]float32{1, 2, 3, 4})))
	// Output: 3
}
