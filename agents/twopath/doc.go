// Package twopath is the two-path Sagnac interferometer: the agent "two-path", and the [Baseline] that every
// result is shown beside.
//
// It splits the ground state into the momenta ±4, waits, reflects them, waits twice as long, reflects them again,
// waits, and recombines them by the splitter run backwards, while the belt carries them round.
package twopath
