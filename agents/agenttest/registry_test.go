package agenttest_test

import (
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/agents/agenttest"
	_ "github.com/gyrogym/gyrogym/cli" // registers everything that is built in
)

func TestRegistry(t *testing.T) {
	for _, name := range agents.Names() {
		t.Run(name, func(t *testing.T) { agenttest.Check(t, name, nil) })
	}
}
