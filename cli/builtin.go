package cli

// The built-in agents and environments register themselves.
import (
	_ "github.com/gyrogym/gyrogym/agents/beam"
	_ "github.com/gyrogym/gyrogym/agents/ddqn"
	_ "github.com/gyrogym/gyrogym/agents/es"
	_ "github.com/gyrogym/gyrogym/agents/grape"
	_ "github.com/gyrogym/gyrogym/agents/ppo"
	_ "github.com/gyrogym/gyrogym/agents/pyagent"
	_ "github.com/gyrogym/gyrogym/agents/random"
	_ "github.com/gyrogym/gyrogym/agents/sac"
	_ "github.com/gyrogym/gyrogym/agents/twopath"
	_ "github.com/gyrogym/gyrogym/env/classic"
	_ "github.com/gyrogym/gyrogym/env/shaken"
	_ "github.com/gyrogym/gyrogym/nn/torch"
)
