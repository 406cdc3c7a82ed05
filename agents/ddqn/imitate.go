package ddqn

import (
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/env"
)

// An episode is the steps of one, for self-imitation. It is stored with gob, which matches fields by name.
type episode struct {
	Obs, Actions []float32
	Return       float64
}

// remember follows the episode under way, and keeps it if it ends as the best so far.
func (l *learner) remember(t env.Transition) {
	now, best := &l.progress.Current, &l.progress.Best
	now.Obs, now.Actions, now.Return = append(now.Obs, t.Obs...), append(now.Actions, t.Action[0]), now.Return+t.Reward
	if t.Terminated || t.Truncated {
		if len(best.Actions) == 0 || now.Return > best.Return {
			*now, *best = *best, *now
		}
		*now = episode{Obs: now.Obs[:0], Actions: now.Actions[:0]}
	}
}

// drawShown chooses steps of the best episode, or none if it is not yet time to imitate.
func (l *learner) drawShown(rng *rand.Rand) {
	s, best, shown := &l.settings, &l.progress.Best, &l.drawn.shown
	shown.Obs, shown.Actions = shown.Obs[:0], shown.Actions[:0]
	if l.progress.Steps < s.ImitateAfter || l.spent < s.ImitateShare || len(best.Actions) == 0 {
		return
	}
	width := len(best.Obs) / len(best.Actions)
	for range s.Imitate {
		step := rng.IntN(len(best.Actions))
		shown.Obs = append(shown.Obs, best.Obs[step*width:][:width]...)
		shown.Actions = append(shown.Actions, best.Actions[step])
	}
}

// imitate adds the gradient of the large-margin loss max(0, Q(s, the rival) + margin − Q(s, a)), on steps (s, a)
// of the best episode. The greedy policy then repeats that episode, and ε-greedy explores its neighbours.
func (l *learner) imitate() {
	s, shown := &l.settings, &l.lesson.shown
	outputs, gradient := l.online.Forward(shown.Obs), l.gradient[:s.Imitate*l.outputs]
	clear(gradient)
	weight, learned := float32(s.ImitateWeight)/float32(s.Imitate), true
	for i, action := range shown.Actions {
		row, taken := outputs[i*l.outputs:], int(action)
		rival, highest := taken, row[taken]-float32(s.ImitateMargin)
		for other, q := range row[:l.actions] {
			if other != taken && q > highest {
				rival, highest, learned = other, q, false
			}
		}
		gradient[i*l.outputs+rival] += weight
		gradient[i*l.outputs+taken] -= weight
	}
	if !learned {
		l.online.Backward(gradient, nil)
	}
}
