// Package lattice simulates atoms in a shaken optical lattice that a conveyor belt carries through a rotating frame:
//
//	H(t) = p² − (V/2)·cos(2x + φ(t)) − Ω·(p_y(t)·x − y(t)·p)
//
// in recoil units (ħ = k = ω_r = 1). A gauge transformation makes it conserve the quasimomentum q, so each q is a
// small system of momentum orders p = q + 2n. Beside the amplitudes c it carries their derivative d = ∂c/∂Ω.
//
// [Score] gives the converged figures of a [Protocol], and only those are fit to report. A [Stepper] and an [Adjoint]
// work in float32 on a fixed grid, to steer a search. Fisher information is in units of I_Sagnac = [Sagnac]².
package lattice
