// Package lattice simulates atoms in a shaken optical lattice, which a conveyor belt may carry
// through a rotating frame:
//
//	H(t) = p² − (V/2)·cos(2x + θ(t)) − Ω·(p_y(t)·x − y(t)·p) + (a/2)·x + (ω_t²/4)·x² + g·|ψ|²
//	θ̇ = ω_c·(φ − θ)
//
// in recoil units (ħ = k = ω_r = 1, so m = ½). φ(t) is the [Protocol], and θ is what the actuator makes of it.
// A gauge transformation makes H conserve the quasimomentum q, so each q is a small system of momentum orders
// p = q + 2n. Beside the amplitudes c, it carries their derivative d by each [Tangent].
//
// The last two terms, a trap and a mean field, join the quasimomenta. Only a [Simulation] has them.
//
// A [Simulation] works in float64. A [Stepper] and an [Adjoint] work in float32, for a search. All take their [Grid]
// as given: package task says what is asked of the atoms, and refines the grid until the answer has converged.
package lattice
