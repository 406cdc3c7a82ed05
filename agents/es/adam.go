package es

import (
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/nn"
)

// adam breeds mirrored pairs of Gaussian mutations, and follows the slope of their ranks (Salimans et al., 2017).
// It is stored with gob, which matches fields by name: keep the names.
type adam struct {
	Mutations []float32 // a row for each pair

	noise, rate float64
	rng         *rand.Rand
	move        *nn.Tensor // of the parent, in one generation
	optimizer   *nn.Optimizer
}

func newAdam(n int, s Settings, rng *rand.Rand) *adam {
	move := nn.NewVector(n)
	return &adam{
		Mutations: make([]float32, s.Pairs*n), noise: s.Noise, rate: s.LearningRate, rng: rng,
		move: move, optimizer: nn.NewAdam(s.LearningRate, 0.9, 0.999, 1e-8, move),
	}
}

func (a *adam) breed(parent []float64) int {
	for i := range a.Mutations {
		a.Mutations[i] = float32(a.rng.NormFloat64())
	}
	return 2 * len(a.Mutations) / len(parent)
}

func (a *adam) offspring(dst, parent []float64, k int) {
	noise := a.noise * float64(1-2*(k%2))
	for i, z := range a.Mutations[k/2*len(parent):][:len(parent)] {
		dst[i] = parent[i] + noise*float64(z)
	}
}

func (a *adam) selectFrom(returns, parent []float64, spent float64) {
	for pair := range len(returns) / 2 {
		lead := rank(returns, 2*pair) - rank(returns, 2*pair+1)
		for i, z := range a.Mutations[pair*len(parent):][:len(parent)] {
			a.move.Grad[i] -= lead * z
		}
	}
	clear(a.move.Value)
	a.optimizer.Rate = a.rate * (1 - 0.95*spent)
	a.optimizer.Step()
	for i := range parent {
		parent[i] += float64(a.move.Value[i])
	}
}

// rank is the share of the returns that are below member k's, so that equal ones rank alike.
func rank(returns []float64, k int) float32 {
	below := 0
	for _, other := range returns {
		if other < returns[k] {
			below++
		}
	}
	return float32(below) / float32(len(returns))
}

func (*adam) forget() {}
