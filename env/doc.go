// Package env defines what an environment is, and keeps the registry of them.
//
// An environment is deterministic: a seed and the actions since Reset decide its state.
package env
