// Package chebyshev interpolates a smooth function from its values at Chebyshev's points (Berrut and Trefethen,
// "Barycentric Lagrange interpolation", 2004).
package chebyshev

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Nodes are the points of a range, in increasing order. Twice the intervals keep the nodes that there were.
type Nodes []float64

// New returns those that part a range into so many intervals.
func New(intervals int, low, high float64) Nodes {
	nodes := make(Nodes, intervals+1)
	for j := range nodes {
		nodes[j] = (low+high)/2 - (high-low)/2*math.Cos(math.Pi*float64(j)/float64(intervals))
	}
	return nodes
}

func (n Nodes) signs() []float64 {
	signs := make([]float64, len(n))
	for j := range signs {
		signs[j] = float64(1 - j%2*2)
	}
	signs[0] /= 2
	signs[len(n)-1] /= 2
	return signs
}

// Weights returns the share of each node's value in the value at x.
func (n Nodes) Weights(x float64) []float64 {
	weights := n.signs()
	for j, node := range n {
		weights[j] /= x - node
		if math.Abs(weights[j]) > 1e200 {
			clear(weights)
			weights[j] = 1
			break
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// Tail returns the weights that give the two highest Chebyshev coefficients, which estimate the error.
func (n Nodes) Tail() [2][]float64 {
	intervals := float64(len(n) - 1)
	last, before := n.signs(), n.signs()
	for j := range n {
		last[j] /= intervals
		before[j] *= 2 * math.Cos(math.Pi*float64(j)/intervals) / intervals
	}
	return [2][]float64{last, before}
}
