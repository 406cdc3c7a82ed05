// Package tof simulates time-of-flight absorption images of a Rb-87 condensate released from a triangular lattice.
//
// The momentum distribution is
//
//	n(k) = N₀ Σ_G w(G+q) p(k − G − q) / Σ_G w(G+q)  +  (N − N₀) w(k)
//
// where G runs over the reciprocal lattice, w is the Wannier envelope, p is the shape of one Bragg peak, and
// q = F·ΔT/ħ is the quasimomentum left by a force F that acts for ΔT. The impulse moves the peaks and leaves
// the envelope, so the peaks trade atoms and the centre of mass hardly responds.
package tof
