package ddqn

import (
	"github.com/gyrogym/gyrogym/env"
)

// An episode is the steps of one, for self-imitation. It is stored with gob, which matches fields by name.
type episode struct {
	Obs, Actions []float32
	Return       float64
}

// remember follows the episode under way, and keeps it if it ends as the best so far.
func (a *Agent) remember(t env.Transition) {
	now, best := &a.progress.Current, &a.progress.Best
	now.Obs, now.Actions, now.Return = append(now.Obs, t.Obs...), append(now.Actions, t.Action[0]), now.Return+t.Reward
	if t.Terminated || t.Truncated {
		if len(best.Actions) == 0 || now.Return > best.Return {
			*now, *best = *best, *now
		}
		*now = episode{Obs: now.Obs[:0], Actions: now.Actions[:0]}
	}
}

// imitate adds the gradient of the large-margin loss max(0, Q(s, the rival) + margin − Q(s, a)), on steps (s, a)
// of the best episode. The greedy policy then repeats that episode, and ε-greedy explores its neighbours.
func (a *Agent) imitate() {
	s, best := &a.settings, &a.progress.Best
	width := len(best.Obs) / len(best.Actions)
	a.shown.Obs, a.shown.Actions = a.shown.Obs[:0], a.shown.Actions[:0]
	for range s.Imitate {
		step := a.rng.IntN(len(best.Actions))
		a.shown.Obs = append(a.shown.Obs, best.Obs[step*width:][:width]...)
		a.shown.Actions = append(a.shown.Actions, best.Actions[step])
	}
	outputs, gradient := a.online.Forward(a.shown.Obs), a.gradient[:s.Imitate*a.outputs]
	clear(gradient)
	weight, learned := float32(s.ImitateWeight)/float32(s.Imitate), true
	for i, action := range a.shown.Actions {
		row, taken := outputs[i*a.outputs:], int(action)
		rival, highest := taken, row[taken]-float32(s.ImitateMargin)
		for other, q := range row[:a.actions] {
			if other != taken && q > highest {
				rival, highest, learned = other, q, false
			}
		}
		gradient[i*a.outputs+rival] += weight
		gradient[i*a.outputs+taken] -= weight
	}
	if !learned {
		a.online.Backward(gradient, nil)
	}
}
