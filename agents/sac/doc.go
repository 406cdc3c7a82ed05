// Package sac registers the agent "sac": soft actor-critic, for Box actions with finite bounds.
//
// From a replay, two critics Q₁ and Q₂, a squashed Gaussian policy π and a temperature α lower
//
//	(Qₖ(s, a) − r − γ·(min Q̄(s′, a′) − α·ln π(a′|s′)))²,   a′ ~ π(s′), Q̄ the critics' slow copies
//	α·ln π(ã|s) − min Q(s, ã),                              ã ~ π(s)
//	−ln α·(ln π(ã|s) + target entropy)
package sac
