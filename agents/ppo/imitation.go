package ppo

import "github.com/gyrogym/gyrogym/env"

// An episode is kept for imitation. Its observations are raw, since the normaliser moves on.
type episode struct {
	Obs, Draws []float32
	Return     float64
}

// remember adds a step to environment i's episode, and keeps that episode if it ends as the best so far.
func (a *Agent) remember(i int, t *env.Transition, draw []float32) {
	e := &a.Playing[i]
	e.Obs, e.Draws, e.Return = append(e.Obs, t.Obs...), append(e.Draws, draw...), e.Return+t.Reward
	if t.Terminated || t.Truncated {
		if len(a.Best.Obs) == 0 || e.Return > a.Best.Return {
			a.Best, *e = *e, a.Best
		}
		*e = episode{Obs: e.Obs[:0], Draws: e.Draws[:0]}
	}
}

// imitate adds the gradient of −weight·ln π, averaged over some steps of the best episode. In a task without
// chance the policy then follows that episode for a while before it strays, and so searches around it.
func (a *Agent) imitate() {
	picked, inputs, weight, width := a.picked, a.shown, a.imitationWeight, a.policy.outputs()
	for i := range picked {
		picked[i] = a.rng.IntN(len(a.Best.Obs) / a.obsDim)
		copy(row(inputs, i, a.obsDim), row(a.Best.Obs, picked[i], a.obsDim))
	}
	outputs := a.actor.Forward(a.normalize(inputs, inputs))
	for i, t := range picked {
		draw := row(a.Best.Draws, t, a.actionDim)
		a.policy.logProb(draw, row(outputs, i, width))
		a.policy.gradient(row(a.dOutputs, i, width), draw, -weight/float64(len(picked)), 0)
	}
	a.actor.Backward(a.dOutputs[:len(picked)*width], nil)
}
