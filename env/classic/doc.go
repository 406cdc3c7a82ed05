// Package classic registers CartPole-v1, Acrobot-v1 and Pendulum-v1, small control tasks to check agents on.
//
// Their dynamics, rewards and limits are those of Gymnasium's environments of the same names. Their starting
// states follow the same distributions, from another random generator.
package classic
