package nn

import "fmt"

// Weights returns a copy of all that an optimiser would train, for a search that needs no gradient. They are in
// PyTorch's order: layer by layer, the matrix by rows of outputs, and then the bias.
func (n *Network) Weights() []float32 {
	var weights []float32
	for _, t := range n.tensors() {
		if t.Grad != nil {
			weights = append(weights, t.get()...)
		}
	}
	return weights
}

// SetWeights is the inverse of [Network.Weights]. It panics if their count is wrong.
func (n *Network) SetWeights(weights []float32) {
	count := 0
	for _, t := range n.tensors() {
		if t.Grad != nil {
			count += t.size()
		}
	}
	if len(weights) != count {
		panic(fmt.Sprintf("nn: SetWeights got %d numbers for a network of %d", len(weights), count))
	}
	for _, t := range n.tensors() {
		if t.Grad != nil {
			t.set(weights[:t.size()])
			weights = weights[t.size():]
		}
	}
}
