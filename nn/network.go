package nn

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Network maps batches of inputs to batches of outputs.
type Network struct {
	// Training makes batch normalisation use each batch's own statistics, and follow them with its running
	// ones. Without it a row's result does not depend on the rest of its batch.
	Training bool
	// Frozen makes Backward leave the weights' gradients alone.
	Frozen bool

	module       Module
	settings     Settings
	architecture Architecture
	rows         int          // in the last Forward
	_            parallel.Gap // its neighbour may run on another core
}

// New builds a network, with weights drawn from rng: the same ones on either back end.
func New(s Settings, a Architecture, rng *rand.Rand) (*Network, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	a.Layers = slices.Clone(a.Layers)
	module, err := newModule(s, a)
	if err != nil {
		return nil, err
	}
	n := &Network{module: module, settings: s, architecture: a}
	n.initialize(rng)
	return n, nil
}

// Forward returns a row of outputs for each row of x. They are valid until the next Forward, and must not be changed.
func (n *Network) Forward(x []float32) []float32 {
	n.rows = countRows(x, n.architecture.Inputs)
	return n.module.Forward(x, n.Training)
}

// Hidden returns what entered the last layer in the last Forward, valid until the next.
func (n *Network) Hidden() []float32 { return n.module.Hidden() }

// Backward takes a loss's gradient dy by the outputs of the last Forward. It adds the gradient by the weights
// to what the next [Optimizer.Step] will use, and writes the gradient by the inputs to dx, unless dx is nil.
// Both may cover only the first rows of the batch: dy is then zero in the others. One Forward can serve
// several calls, as long as the weights have not changed.
func (n *Network) Backward(dy, dx []float32) {
	rows := countRows(dy, n.architecture.Outputs())
	if rows > n.rows || dx != nil && len(dx) != rows*n.architecture.Inputs {
		panic(fmt.Sprintf("nn: Backward got %d rows and %d numbers of dx, after a Forward of %d rows",
			rows, len(dx), n.rows))
	}
	n.module.Backward(dy, dx, n.Frozen)
}

func countRows(x []float32, width int) int {
	if len(x) == 0 || len(x)%width != 0 {
		panic(fmt.Sprintf("nn: %d numbers are not rows of %d", len(x), width))
	}
	return len(x) / width
}

// Clone returns a second network with the same weights and modes.
func (n *Network) Clone() *Network {
	module, err := newModule(n.settings, n.architecture)
	if err != nil {
		panic(err) // it has been built once
	}
	clone := *n
	clone.module, clone.rows = module, 0
	clone.Follow(n, 0)
	return &clone
}

// Follow is the soft update w ← keep·w + (1 − keep)·source of a network that is a Clone of source.
func (n *Network) Follow(source *Network, keep float64) {
	from := source.tensors()
	for i, t := range n.tensors() {
		if !slices.Equal(t.Shape, from[i].Shape) || t.layout != from[i].layout {
			panic("nn: Follow needs two networks of one architecture and back end")
		}
		if keep == 0 {
			copy(t.Value, from[i].Value)
		} else {
			kernel.Lerp(t.Value, from[i].Value, float32(1-keep))
		}
	}
}

func (n *Network) tensors() []*Tensor { return n.module.Tensors() }
