package env

// wrapper passes every call on to the environment inside.
type wrapper struct{ Env }

// Unwrap lets [As] see inside.
func (w wrapper) Unwrap() Env { return w.Env }

type timeLimit struct {
	wrapper
	limit, left int
}

// TimeLimit truncates e's episodes after that many steps. It also returns [ErrEnded] for a step outside
// an episode, so e need not keep track of that.
func TimeLimit(e Env, steps int) Env {
	if inner := e.Spec().MaxSteps; inner > 0 {
		steps = min(steps, inner)
	}
	return &timeLimit{wrapper: wrapper{e}, limit: steps}
}

func (t *timeLimit) Spec() Spec {
	spec := t.Env.Spec()
	spec.MaxSteps = t.limit
	return spec
}

func (t *timeLimit) Reset(seed uint64) []float32 {
	t.left = t.limit
	return t.Env.Reset(seed)
}

func (t *timeLimit) Step(action []float32) (Step, error) {
	if t.left <= 0 {
		return Step{}, ErrEnded
	}
	step, err := t.Env.Step(action)
	// Taken apart at once, since a copy of the whole takes a tenth of a simple environment's time.
	obs, reward, terminated, truncated := step.Obs, step.Reward, step.Terminated, step.Truncated
	if err != nil {
		return Step{}, err
	}
	t.left--
	truncated = truncated || t.left == 0
	if truncated || terminated {
		t.left = 0
	}
	return Step{obs, reward, terminated, truncated}, nil
}
