package offpolicy

import "github.com/gyrogym/gyrogym/env"

// A block is a run of steps, each with a row in Obs, Actions and Next.
type block struct {
	Obs, Actions, Next []float32
	Steps              []step
}

type step struct {
	Reward, Spent         float64
	Terminated, Truncated bool
}

func (b *block) add(t env.Transition, spent float64) {
	b.Obs = append(b.Obs, t.Obs...)
	b.Actions = append(b.Actions, t.Action...)
	b.Next = append(b.Next, t.Next...)
	b.Steps = append(b.Steps, step{t.Reward, spent, t.Terminated, t.Truncated})
}

func (b *block) step(i int) (t env.Transition, spent float64) {
	s, obs, actions := b.Steps[i], len(b.Obs)/len(b.Steps), len(b.Actions)/len(b.Steps)
	return env.Transition{
		Obs: b.Obs[i*obs:][:obs], Action: b.Actions[i*actions:][:actions], Next: b.Next[i*obs:][:obs],
		Reward: s.Reward, Terminated: s.Terminated, Truncated: s.Truncated,
	}, s.Spent
}

// emptied returns a block that reuses the memory.
func (b *block) emptied() block { return block{b.Obs[:0], b.Actions[:0], b.Next[:0], b.Steps[:0]} }
