// Package es registers the agent "es": an evolution strategy, for Discrete and Box actions.
//
// Its policy is a list of actions, one for each step, a small network, or their sum. Each generation plays mutations
// of the parent's parameters for an episode each, estimates the slope of the return, and moves the parent uphill.
// It explores in the parameters, and so its noise does not average out over a long episode.
package es
