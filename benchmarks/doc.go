// Package benchmarks compares agents with each other, and on a gyroscope with the two-path baseline.
//
// A [Comparison] trains each agent on each seed under one budget, in a run folder of its own, and sums up each
// agent by the interquartile mean of its converged scores. The folder records holds the best protocols found so far.
package benchmarks
