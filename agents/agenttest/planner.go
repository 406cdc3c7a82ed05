package agenttest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
)

// A round's budget is so many episodes, and half of a run so many rounds.
const episodesPerRound, roundsPerHalf = 1000, 3

// VerifyPlanner lets an [agents.Planner] plan a few short rounds on environments from newEnv, several times over, and
// returns the first breach of the contract:
//
//   - a round keeps to its budget, however small, and leaves a plan that can be played;
//   - it leaves the environment's episode alone;
//   - it returns early when its context has ended;
//   - its random stream decides everything, and playing without exploring changes nothing;
//   - an [agents.Resumer] goes on exactly as an unbroken run does, from the middle of an episode too.
//
// It prepares an [agents.Preparer], and closes the agents and the environments that it has built.
func VerifyPlanner(build Builder, newEnv func() (env.Env, error)) (err error) {
	c := &checker{build: build, newEnv: newEnv, train: (*session).planAWhile}
	defer func() { err = errors.Join(err, c.close()) }()
	for _, check := range []func(*session) error{checkSmallBudgets, c.checkEpisode, c.checkEndedContext} {
		s, err := c.start(1)
		if err == nil {
			err = check(s)
		}
		if err != nil {
			return err
		}
	}
	if _, err := c.compare(c.evaluate); err != nil {
		return err
	}
	return c.checkResumeWithinEpisode()
}

func (s *session) budget() int { return episodesPerRound * s.spec.MaxSteps }

func (s *session) exhausted() bool { return len(s.rounds) > 0 && s.rounds[len(s.rounds)-1].Last }

// plan runs a round, and starts the episode that plays its plan.
func (s *session) plan(ctx context.Context, budget int) error {
	planner, ok := s.agent.(agents.Planner)
	if !ok {
		return errors.New("it is no agents.Planner")
	}
	if err := s.prepare(); err != nil {
		return err
	}
	round, err := planner.Plan(ctx, s.members[0], budget)
	if err != nil && !errors.Is(err, ctx.Err()) {
		return err
	}
	if round.Steps < 0 || round.Steps > budget {
		return fmt.Errorf("a round took %d steps, on a budget of %d", round.Steps, budget)
	}
	s.rounds = append(s.rounds, round)
	s.startEpisode()
	return nil
}

// round plans, and plays the plan.
func (s *session) round(ctx context.Context, budget int) error {
	if err := s.plan(ctx, budget); err != nil {
		return err
	}
	return s.train(1)
}

func (s *session) planAWhile() error {
	for i := 0; i < roundsPerHalf && !s.exhausted(); i++ {
		if err := s.round(context.Background(), s.budget()); err != nil {
			return err
		}
	}
	return nil
}

// checkSmallBudgets raises the budget from round to round, as raising that of a finished run does.
func checkSmallBudgets(s *session) error {
	for budget := 1; budget < s.budget(); budget *= 3 {
		if err := s.round(context.Background(), budget); err != nil {
			return err
		}
	}
	return nil
}

// checkEpisode plans before each of the first two steps of an episode, beside a twin that nobody plans on.
func (c *checker) checkEpisode(s *session) error {
	twin, err := c.start(1)
	if err != nil {
		return err
	}
	rng, action := rand.New(rand.NewPCG(0, 0)), make([]float32, s.spec.Action.Dim())
	for tick := range s.spec.MaxSteps {
		if tick < 2 {
			if err := s.plan(context.Background(), s.budget()); err != nil {
				return err
			}
		}
		s.spec.Action.Sample(action, rng)
		want, err := twin.members[0].Step(action)
		if err != nil {
			return err
		}
		got, err := s.members[0].Step(action)
		if err != nil || got.Reward != want.Reward || got.Done() != want.Done() || !slices.Equal(got.Obs, want.Obs) {
			return errors.New("planning changes the environment's episode: it must simulate on a copy, or on the model")
		}
		if want.Done() {
			break
		}
	}
	return nil
}

// checkEndedContext counts steps, so that a slow machine fails nobody.
func (c *checker) checkEndedContext(s *session) error {
	uncut, err := c.start(1)
	if err != nil {
		return err
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	if err := errors.Join(s.round(ended, s.budget()), uncut.round(context.Background(), s.budget())); err != nil {
		return err
	}
	if steps := s.rounds[0].Steps; steps >= uncut.rounds[0].Steps && steps > s.budget()/10 {
		return fmt.Errorf("it planned a whole round, of %d steps, though its context had ended", steps)
	}
	return nil
}

// evaluate plays an episode without exploring, in an environment of its own.
func (c *checker) evaluate(s *session) (err error) {
	e, err := c.newEnv()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Close(e)) }()
	s.startEpisode()
	for step := (env.Step{Obs: e.Reset(2)}); !step.Done() && err == nil; {
		step, err = e.Step(s.agent.Act(step.Obs, false))
	}
	return err
}

// checkResumeWithinEpisode breaks a run after the first step of a plan, where a checkpoint may fall too.
func (c *checker) checkResumeWithinEpisode() error {
	var actions [2][]float32
	for i, between := range []func(*session) (*session, error){
		func(s *session) (*session, error) { return s, nil }, c.resume,
	} {
		s, err := c.start(1)
		if err != nil {
			return err
		}
		if err := s.plan(context.Background(), s.budget()); err != nil {
			return err
		}
		if _, err := s.step(); err != nil {
			return err
		}
		s, err = between(s)
		if err == nil {
			err = s.train(1)
		}
		if err != nil {
			return err
		}
		actions[i] = s.actions
	}
	if !slices.Equal(actions[0], actions[1]) {
		return errors.New("resumed in the middle of an episode, it acts otherwise: SaveState must hold its place too")
	}
	return nil
}
