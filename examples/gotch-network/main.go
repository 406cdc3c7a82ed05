//go:build torch

// Gotch-network is the gyrogym command line with one more network: a residual block, written in gotch.
//
//	scripts/with-libtorch go run ./examples/gotch-network train --env CartPole-v1 \
//		--set agent.backend=torch --set agent.network=residual
package main

import (
	gotchnn "github.com/sugarme/gotch/nn"
	"github.com/sugarme/gotch/ts"

	"github.com/gyrogym/gyrogym/cli"
	"github.com/gyrogym/gyrogym/nn"
	"github.com/gyrogym/gyrogym/nn/torch"
)

func init() { torch.Register("residual", newResidual) }

func main() { cli.Main() }

type residual struct{ in, block, out *gotchnn.Linear }

// newResidual is as wide as the first layer that the agent asks for.
func newResidual(root *gotchnn.Path, a nn.Architecture) ts.ModuleT {
	linear := func(name string, inputs, outputs int) *gotchnn.Linear {
		return gotchnn.NewLinear(root.Sub(name), int64(inputs), int64(outputs), gotchnn.DefaultLinearConfig())
	}
	width := a.Layers[0].Size
	return residual{linear("in", a.Inputs, width), linear("block", width, width), linear("out", width, a.Outputs())}
}

// ForwardT frees each tensor that it makes: the argument true drops an operation's receiver.
func (r residual) ForwardT(x *ts.Tensor, _ bool) *ts.Tensor {
	h := r.in.Forward(x).MustRelu(true)
	defer h.MustDrop()
	sum := r.block.Forward(h).MustRelu(true).MustAdd(h, true)
	defer sum.MustDrop()
	return r.out.Forward(sum)
}
