// Package twopath is the two-path interferometer: the [Baseline] that every sensor's result is shown beside.
//
// It splits the ground state into the momenta ±4, and recombines them at the end. In between it waits, reflects them
// and waits again, once for each of the sensor's mirrors: one makes a Mach-Zehnder accelerometer,
// and two a Sagnac loop.
package twopath
