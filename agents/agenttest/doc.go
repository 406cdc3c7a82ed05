// Package agenttest checks that an agent keeps the contract of package agents, and that a learner learns
// the right thing on probe environments, whose best policies are known. A planner is checked on a real model.
package agenttest
