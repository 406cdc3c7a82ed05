// Package task says what is asked of atoms in a shaken lattice, and how well a protocol does it.
//
// A [Task] is a start state and an objective; a [Sensor] is the kind whose objective is Fisher information.
// [Register] gives a task a name and settings, and a [Problem] is that task in an apparatus, for a duration.
// The environment, the planners, the reports and the files all work on a Problem, and never ask which task it has.
//
// [Score] gives the converged figures of a protocol, and only those are fit to report. A [Stepper] and an [Objective]
// work in float32 on a fixed grid, for a search.
package task
