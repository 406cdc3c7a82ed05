// Package full2d solves the gyroscope in two dimensions, with a real lattice as the belt:
//
//	H = p_x² + p_y² − Ω·(x·p_y − y·p_x) − (V/2)·cos(2x + φ(t)) − (V_y/2)·cos(2y − 2Y(t))
//
// in recoil units. With ψ = exp(iΩxy/2)·χ, and y measured from the belt, the only term that joins the two
// coordinates is 2Ω·y·p_x. So χ is kept as a short sum of products, whose factors move under the exact
// one-dimensional lattices, and the sum grows as rotation entangles them. At Ω = 0 it has one term.
//
// A plane wave has no position, so for it the centrifugal term −Ω²x²/4 and the factor exp(iΩxy/2) are left out.
package full2d
