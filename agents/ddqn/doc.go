// Package ddqn registers the agent "ddqn": double deep Q-learning (van Hasselt, Guez and Silver, 2016),
// for Discrete actions.
//
// Its settings add duelling heads, prioritised replay, n-step returns, the Huber loss and self-imitation,
// and a lag that lets it act on one core while it learns on another.
// The table "paper" is that of the gyroscope paper, and "tuned" is the default.
package ddqn
