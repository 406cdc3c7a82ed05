package ddqn

// heads say how to read a row of a network's outputs.
type heads struct {
	actions int
	outputs int // the actions, and with duelling heads then the state's value
	dueling bool
}

func newHeads(actions int, dueling bool) heads {
	if dueling {
		return heads{actions, actions + 1, true}
	}
	return heads{actions, actions, false}
}

// best is the action with the highest Q in a row of outputs.
func (h heads) best(row []float32) (action int) {
	for i, x := range row[1:h.actions] {
		var higher int // a mask, since a branch would often be mispredicted
		if x > row[action] {
			higher = 1
		}
		action += (i + 1 - action) & -higher
	}
	return action
}

// q reads a row of outputs. With duelling heads, Q(s, a) = V(s) + A(s, a) − the mean of A.
func (h heads) q(row []float32, action int) float32 {
	if !h.dueling {
		return row[action]
	}
	var sum float32
	for _, advantage := range row[:h.actions] {
		sum += advantage
	}
	return row[h.actions] + row[action] - sum/float32(h.actions)
}

// setGradient turns a row of zeros into the gradient by the outputs, given that by q.
func (h heads) setGradient(row []float32, action int, dq float32) {
	if h.dueling {
		for i := range h.actions {
			row[i] = -dq / float32(h.actions)
		}
		row[h.actions] = dq
	}
	row[action] += dq
}
