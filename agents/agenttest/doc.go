// Package agenttest checks that an agent keeps the contract of package agents, and that a learner learns
// the right thing on probe environments, whose best policies are known.
package agenttest
