package ppo

// A rollout holds a horizon of steps, time by time, with a row for each environment at each time.
type rollout struct {
	Len   int       // the rows that are complete
	Obs   []float32 // as the networks saw them
	Draws []float32 // the actions as the policy drew them, before they were brought into the space
	Steps []step
}

type step struct {
	LogProb, Reward float64
	Cut             bool    // the next row does not continue this step: an episode or the rollout has ended
	Beyond          float64 // the value of what follows a cut, which is zero after a termination
}

// rolloutOverhead is the size, in float32s, of a step with its value, advantage and place in the order.
const rolloutOverhead = 14

func newRollout(size, obsDim, actionDim int) rollout {
	return rollout{Obs: make([]float32, size*obsDim), Draws: make([]float32, size*actionDim), Steps: make([]step, size)}
}

// estimateAdvantages writes the generalised advantage estimates
//
//	Âₜ = δₜ + γλ·Âₜ₊₁,   δₜ = rₜ + γ·V(sₜ₊₁) − V(sₜ)
func estimateAdvantages(dst []float64, steps []step, values []float64, envs int, gamma, lambda float64) {
	for t := len(steps) - 1; t >= 0; t-- {
		next := steps[t].Beyond
		if !steps[t].Cut {
			next = values[t+envs] + lambda*dst[t+envs]
		}
		dst[t] = steps[t].Reward + gamma*next - values[t]
	}
}
