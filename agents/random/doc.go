// Package random registers the agent "random", which samples the action space and learns nothing.
package random
