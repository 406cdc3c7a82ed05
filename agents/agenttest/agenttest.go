package agenttest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/shaken" // the models that planners are checked on
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/spaces"
)

// A learner is evaluated from minSteps on, when luck no longer decides, and fails after maxSteps.
const minSteps, maxSteps = 2000, 32_000

// A Builder makes a new agent.
type Builder func(env.Spec, *rand.Rand) (agents.Agent, error)

// Check runs [Verify] on a registered agent with these settings, for Discrete and for Box actions, and then
// [VerifyLearning] if it is an [agents.Learner] and the test is not -short. For an [agents.Planner] it runs
// [VerifyPlanner] instead, under both controls: on Splitter-v0, or on Accel-v0 if it needs a sensor.
// It skips a kind of action for which the agent returns [agents.ErrUnsupported].
func Check(t *testing.T, name string, values settings.Values) {
	t.Helper()
	checkEntry(t, name, values, probes())
}

// CheckWithoutValues is [Check] for a learner that goes by whole returns, such as an evolution strategy. It leaves out
// the probes of what follows an episode's last step, which only a learner of values can get right or wrong.
func CheckWithoutValues(t *testing.T, name string, values settings.Values) {
	t.Helper()
	checkEntry(t, name, values, slices.DeleteFunc(probes(), probe.truncates))
}

func checkEntry(t *testing.T, name string, values settings.Values, probes []probe) {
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
			if err := check(build, space, probes); errors.Is(err, agents.ErrUnsupported) {
				t.Skip(err)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func check(build Builder, space spaces.Space, probes []probe) error {
	agent, err := trial(build, (&probeEnv{probe: probes[0], space: space}).Spec())
	if _, plans := agent.(agents.Planner); plans || errors.Is(err, agents.ErrUnsupported) {
		return checkPlanner(build, space)
	} else if err != nil {
		return err
	}
	err = Verify(build, space)
	if _, learns := agent.(agents.Learner); err == nil && learns && !testing.Short() {
		return solveAll(build, space, probes)
	}
	return err
}

// checkPlanner takes the first lattice that the agent can plan on, with that kind of action.
func checkPlanner(build Builder, space spaces.Space) error {
	values := settings.Values{"control": "continuous", "sigma_p": 0}
	if _, discrete := space.(spaces.Discrete); discrete {
		values["control"] = "discrete"
	}
	for _, id := range []string{"Splitter-v0", "Accel-v0"} {
		spec, err := env.Describe(id, values)
		if err != nil {
			return err
		}
		agent, err := trial(build, spec)
		if err != nil && !errors.Is(err, agents.ErrUnsupported) {
			return err
		}
		if _, plans := agent.(agents.Planner); plans {
			return VerifyPlanner(build, func() (env.Env, error) { return env.Make(id, values) })
		}
	}
	return fmt.Errorf("%w: it neither plays a probe nor plans on a lattice", agents.ErrUnsupported)
}

// trial builds an agent and closes it, to see what kind it is.
func trial(build Builder, spec env.Spec) (agents.Agent, error) {
	agent, err := build(spec, rand.New(rand.NewPCG(0, 0)))
	if err != nil {
		return nil, err
	}
	return agent, closeAgent(agent)
}

// VerifyLearning trains the agent on each probe, and returns the first that its greedy policy does not solve
// within 32,000 steps. The probes tell whether it follows rewards, credits earlier actions, keeps the value of
// a truncated state, and drops that of a terminated one. The space is Discrete(2) or a finite Box(1).
func VerifyLearning(build Builder, space spaces.Space) error { return solveAll(build, space, probes()) }

func solveAll(build Builder, space spaces.Space, probes []probe) error {
	for _, p := range probes {
		s, err := start(build, p.on(space), 1)
		if err != nil {
			return err
		}
		if err := errors.Join(p.solve(s), s.close()); err != nil {
			return err
		}
	}
	return nil
}

func (p probe) solve(s *session) error {
	for {
		if err := s.train(minSteps); err != nil {
			return err
		}
		if err := p.evaluate(s); err == nil || s.steps >= maxSteps {
			return err
		}
	}
}
