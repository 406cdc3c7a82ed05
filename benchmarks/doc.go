// Package benchmarks compares agents with each other, and on a gyroscope with the two-path baseline.
//
// A [Comparison] trains each agent on each seed under one budget, in a run folder of its own, and sums up each
// agent by the interquartile mean of its converged scores. A [Suite] does that on a fixed list of tasks, for a
// [Leaderboard]. The folder records holds the best protocols found so far.
package benchmarks
