// Package belt is the conveyor belt as a real lattice, whose phase is φ_y = −2y.
//
// The one-dimensional model takes every atom to follow the ideal motion of a [lattice.Belt]. A lattice that moves
// just so is the [Plain] belt, and its ramps drive atoms out of the ground band: a quarter of them, at the defaults.
// The [Designed] belt adds a small ripple to each ramp, which a state transfer has found, and keeps them.
package belt
