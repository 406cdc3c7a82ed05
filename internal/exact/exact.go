// Package exact steps a plane wave by exact exponentials, for tests. It shares nothing with the lattice's integrator.
package exact

import (
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/gyrogym/gyrogym/lattice"
)

// Reach is that of a state, whose orders are −Reach … Reach.
const Reach = 12

const depth, step = 10, 0.0625

func asComplex(x []float64) []complex128 {
	return cmplxs.Complex(make([]complex128, len(x)), x, make([]float64, len(x)))
}

// Bloch returns a Bloch state at q = 0, in a lattice of depth 10.
func Bloch(band int) []complex128 {
	_, states := lattice.Bands(depth, 0, Reach)
	return asComplex(states[band])
}

// Evolve returns the state after a step of 0.0625 at each rate.
func Evolve(state []complex128, rates ...float64) []complex128 {
	for _, rate := range rates {
		// In the moving frame, H is that of the quasimomentum φ̇/4, less a constant.
		energies, modes := lattice.Bands(depth, rate/4, Reach)
		next := make([]complex128, len(state))
		for k, energy := range energies {
			mode := asComplex(modes[k])
			cmplxs.AddScaled(next, cmplx.Rect(1, -energy*step)*cmplxs.Dot(mode, state), mode)
		}
		state = next
	}
	return state
}

// Element is ⟨to|U|from⟩ between Bloch states.
func Element(rates []float64, to, from int) complex128 {
	return cmplxs.Dot(Bloch(to), Evolve(Bloch(from), rates...))
}
