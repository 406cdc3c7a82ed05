// Package twopath is the agent "two-path", which plays a sensor's two-path interferometer at its working point.
// Package task/twopath designs that.
package twopath
