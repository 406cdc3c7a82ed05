package lattice

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Bands returns the Bloch energies at the quasimomentum q, from the lowest, and for each its amplitudes on the
// orders −reach … reach.
func Bands(depth, q float64, reach int) (energies []float64, states [][]float64) {
	orders := 2*reach + 1
	h := mat.NewSymDense(orders, nil)
	for i := range orders {
		p := q + 2*float64(i-reach)
		h.SetSym(i, i, p*p)
		if i > 0 {
			h.SetSym(i, i-1, -depth/4)
		}
	}
	var (
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	if !eigen.Factorize(h, true) {
		panic("lattice: the depth or quasimomentum is not finite")
	}
	eigen.VectorsTo(&vectors)
	for band := range orders {
		states = append(states, mat.Col(nil, band, &vectors))
	}
	return eigen.Values(nil), states
}

// Bloch holds a lattice's Bloch states at q = 0, numbered from the ground state, 0.
// The states 2n − 1 and 2n are the odd and the even standing wave that lie mostly in the orders ±n.
type Bloch struct {
	Depth  float64
	states [][]float64
}

// Amplitude is that of a band on an order.
func (b Bloch) Amplitude(band, order int) float64 { return b.states[band][order+len(b.states)/2] }

// newBloch fixes what the eigensolver leaves open: the signs, and the parity of degenerate pairs.
func newBloch(depth float64, reach int) Bloch {
	_, states := Bands(depth, 0, reach)
	for band, state := range states {
		parity := float64(1 - band%2*2)
		for n := range reach + 1 {
			state[reach+n] += parity * state[reach-n]
			state[reach-n] = parity * state[reach+n]
		}
		norm := floats.Norm(state, 2)
		floats.Scale(math.Copysign(1/norm, state[reach+(band+1)/2]), state)
	}
	return Bloch{depth, states}
}

// A Ket gives a state's amplitude at the momentum q + 2·order, in the frame that moves with the lattice.
// It is normalised for each q; a start state is multiplied by the packet's envelope.
type Ket func(bloch Bloch, q float64, order int) complex128

// Band returns a Bloch state at q = 0, as the same amplitudes for every q.
func Band(band int) Ket {
	return func(bloch Bloch, _ float64, order int) complex128 { return complex(bloch.Amplitude(band, order), 0) }
}
