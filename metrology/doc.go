// Package metrology says how well a parameter can be measured, and estimates it: Fisher information,
// Bayesian estimation, Allan deviation, and robust summaries of repeated results.
package metrology
