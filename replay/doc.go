// Package replay keeps past transitions for agents that learn off-policy: drawn uniformly or by priority,
// with returns over one step or several.
//
// Each stored transition carries its own discount, so a learner's target is always
//
//	Reward + Discount·V(Next)
//
// whether the episode went on, was truncated or was terminated.
package replay
