package main

import (
	"testing"

	"github.com/gyrogym/gyrogym/agents/agenttest"
)

func TestAgent(t *testing.T) { agenttest.Check(t, "linear-q", nil) }
