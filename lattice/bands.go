package lattice

import "gonum.org/v1/gonum/mat"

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
