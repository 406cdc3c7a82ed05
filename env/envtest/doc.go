// Package envtest checks that an environment keeps the contract of package env, which training, resuming
// and the Python bridge rely on.
package envtest
