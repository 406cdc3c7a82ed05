package nn

import (
	"strconv"

	"github.com/gyrogym/gyrogym/internal/input"
)

// An Activation is the function that ends a layer.
type Activation int

// The activations.
const (
	Identity Activation = iota
	ReLU
	LeakyReLU // with the slope LeakySlope below zero
	Tanh
)

// Constants that every back end shares. Those of batch normalisation are PyTorch's defaults.
const (
	LeakySlope        = 0.2
	BatchNormEpsilon  = 1e-5
	BatchNormMomentum = 0.1 // the share of a running statistic that each batch replaces
)

// The limits of an Architecture.
const (
	maxLayers  = 64
	maxWidth   = 1 << 16
	maxWeights = 1 << 26
)

// A Layer is y = Activation(BatchNorm(W·x + b)).
type Layer struct {
	Size       int
	BatchNorm  bool
	Activation Activation
	// Gain, if positive, starts W as an orthogonal matrix times Gain, and b at zero.
	// Otherwise both are uniform within ±1/√inputs, as in PyTorch.
	Gain float64
	// NormScale, unless zero, and NormShift are the first values of batch normalisation's weight and bias, in
	// place of 1 and 0. With a shift of three times the scale, a ReLU after it starts almost linear.
	NormScale, NormShift float64
}

// An Architecture is a chain of layers.
type Architecture struct {
	Inputs int
	Layers []Layer
}

// MLP is a network with the activation after each hidden layer, and none after the last.
func MLP(inputs int, hidden []int, outputs int, activation Activation) Architecture {
	a := Architecture{Inputs: inputs}
	for _, size := range hidden {
		a.Layers = append(a.Layers, Layer{Size: size, Activation: activation})
	}
	a.Layers = append(a.Layers, Layer{Size: outputs})
	return a
}

// Outputs is the size of the last layer.
func (a Architecture) Outputs() int { return a.Layers[len(a.Layers)-1].Size }

// Names gives the names of layer i's linear map and batch normalisation: their places in a torch.nn.Sequential.
func (a Architecture) Names(i int) (linear, norm string) {
	place := i
	for _, l := range a.Layers[:i] {
		if l.BatchNorm {
			place++
		}
		if l.Activation != Identity {
			place++
		}
	}
	return strconv.Itoa(place), strconv.Itoa(place + 1)
}

func (a Architecture) check() error {
	if len(a.Layers) < 1 || len(a.Layers) > maxLayers {
		return input.Errorf("a network has 1 to %d layers, not %d", maxLayers, len(a.Layers))
	}
	var inputs, weights int64
	for _, l := range append([]Layer{{Size: a.Inputs}}, a.Layers...) {
		if l.Size < 1 || l.Size > maxWidth {
			return input.Errorf("a network's layers are 1 to %d wide, not %d", maxWidth, l.Size)
		}
		inputs, weights = int64(l.Size), weights+inputs*int64(l.Size)
	}
	if weights > maxWeights {
		return input.Errorf("a network has at most %d weights, not %d", maxWeights, weights)
	}
	return nil
}
