package agenttest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// A learner is evaluated from minSteps on, when luck no longer decides, and fails after maxSteps.
const minSteps, maxSteps = 2000, 32_000

// A Builder makes a new agent.
type Builder func(env.Spec, *rand.Rand) (agents.Agent, error)

// Check runs [Verify] on a registered agent with these settings, for Discrete and for Box actions, and then
// [VerifyLearning] if it is an [agents.Learner] and the test is not -short. It skips a kind of action for
// which the agent returns [agents.ErrUnsupported], and planners, which need an environment's model.
func Check(t *testing.T, name string, values settings.Values) {
	t.Helper()
	entry, err := agents.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := entry.Resolve(values)
	if err == nil {
		_, err = entry.Resolve(settings.Of(resolved))
	}
	if err != nil {
		t.Fatalf("the settings: %v", err)
	}
	build := func(spec env.Spec, rng *rand.Rand) (agents.Agent, error) { return entry.New(spec, values, rng) }
	for _, space := range probeSpaces() {
		t.Run(fmt.Sprint(space), func(t *testing.T) {
			s, err := start(build, probes()[0], space, 0)
			if errors.Is(err, agents.ErrUnsupported) {
				t.Skip(err)
			} else if err != nil {
				t.Fatal(err)
			}
			if _, plans := s.agent.(agents.Planner); plans {
				t.Skip("a probe has no model to plan on")
			}
			err = Verify(build, space)
			if _, learns := s.agent.(agents.Learner); err == nil && learns && !testing.Short() {
				err = VerifyLearning(build, space)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// VerifyLearning trains the agent on each probe, and returns the first that its greedy policy does not solve
// within 32,000 steps. The probes tell whether it follows rewards, credits earlier actions, keeps the value of
// a truncated state, and drops that of a terminated one. The space is Discrete(2) or a finite Box(1).
func VerifyLearning(build Builder, space spaces.Space) error {
	for _, p := range probes() {
		s, err := start(build, p, space, 1)
		if err != nil {
			return err
		}
		for {
			if err := s.train(minSteps); err != nil {
				return err
			}
			if err = p.evaluate(s); err == nil {
				break
			} else if s.steps >= maxSteps {
				return err
			}
		}
	}
	return nil
}
