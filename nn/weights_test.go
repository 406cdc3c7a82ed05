package nn

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWeightsAreInPyTorchsOrder(t *testing.T) {
	n, err := New(DefaultSettings, MLP(2, []int{2}, 1, ReLU), rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		t.Fatal(err)
	}
	weights := []float32{1, 2, 3, 4, 5, 6, 10, 100, 0.5}
	n.SetWeights(weights)
	if got := n.Forward([]float32{1, 2})[0]; got != 10*(1+4+5)+100*(3+8+6)+0.5 {
		t.Errorf("the output is %v", got)
	}
	if got := n.Weights(); !slices.Equal(got, weights) {
		t.Errorf("the weights are %v", got)
	}
}

func TestWeightsCarryOverBetweenNetworksOfAnyWidth(t *testing.T) {
	rng, x := rand.New(rand.NewPCG(1, 2)), []float32{1, -2, 0.5}
	for _, hidden := range [][]int{nil, {5}, {64, 19}, {700, 700}} {
		from, _ := New(DefaultSettings, MLP(3, hidden, 2, Tanh), rng)
		to, _ := New(DefaultSettings, MLP(3, hidden, 2, Tanh), rng)
		to.Forward(x)
		to.SetWeights(from.Weights())
		if got, want := to.Forward(x), from.Forward(x); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", hidden, got, want)
		}
	}
}
