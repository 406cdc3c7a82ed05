// Package ppo registers the agent "ppo": proximal policy optimisation, for Discrete and Box actions.
//
// It plays several environments for a fixed horizon, estimates each step's advantage Â, and then for a few
// epochs of minibatches raises
//
//	min(ρ·Â, clip(ρ, 1−ε, 1+ε)·Â) + β·entropy − c·(V − target)²,   ρ = π(a|s)/π_old(a|s)
package ppo
