// Package grape is the planner "grape": gradient ascent on a gyroscope's rates, with exact adjoint gradients.
//
// An attempt climbs a series of objectives that starts easy (smoothed, partly quantum, on a coarse grid, with a
// narrower packet and ranges) and ends as the environment's own. Attempts go on until the budget is spent.
package grape
