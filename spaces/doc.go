// Package spaces describes the values that an environment takes and gives.
//
// Every value is a []float32. A [Discrete] action is one whole number.
package spaces
