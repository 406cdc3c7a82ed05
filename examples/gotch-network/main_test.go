//go:build torch

package main

import (
	"testing"

	"github.com/gyrogym/gyrogym/agents/agenttest"
	"github.com/gyrogym/gyrogym/settings"
)

// Each neural agent must keep its contract and solve the probes, on libtorch's built-in layers and on ours.
func TestAgents(t *testing.T) {
	for _, agent := range []string{"ddqn", "ppo", "sac"} {
		t.Run(agent, func(t *testing.T) { agenttest.Check(t, agent, settings.Values{"backend": "torch"}) })
	}
	t.Run("residual", func(t *testing.T) {
		agenttest.Check(t, "ppo", settings.Values{"backend": "torch", "network": "residual"})
	})
}
