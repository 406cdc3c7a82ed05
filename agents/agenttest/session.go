package agenttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
)

// A session trains one agent on one environment, and records what the agent does.
type session struct {
	spec     env.Spec
	source   *rand.PCG
	agent    agents.Agent
	batcher  agents.Batcher
	prepared bool
	members  []env.Env
	envs     *env.Vector // of the members

	steps   int
	actions []float32
	rounds  []agents.Round
	// private hands the agent copies that are never overwritten, which hides the fault of keeping them.
	private bool
}

// start returns a session that must be closed.
func start(build Builder, newEnv func() (env.Env, error), seed uint64) (*session, error) {
	s := &session{source: rand.NewPCG(seed, 0)}
	if err := s.build(build, newEnv); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.envs = env.NewVector(s.members, seed)
	s.startEpisode()
	return s, nil
}

func (s *session) build(build Builder, newEnv func() (env.Env, error)) error {
	if err := s.addMember(newEnv); err != nil {
		return err
	}
	s.spec = s.members[0].Spec()
	agent, err := build(s.spec, rand.New(s.source))
	if err != nil {
		return err
	}
	s.agent, s.batcher = agent, agents.Batched(agent)
	if s.batcher.Envs() < 1 {
		return fmt.Errorf("it asks for %d environments", s.batcher.Envs())
	}
	for err == nil && len(s.members) < s.batcher.Envs() {
		err = s.addMember(newEnv)
	}
	return err
}

func (s *session) addMember(newEnv func() (env.Env, error)) error {
	e, err := newEnv()
	if err == nil {
		s.members = append(s.members, e)
	}
	return err
}

func (s *session) close() error { return errors.Join(env.Close(s.members...), closeAgent(s.agent)) }

func closeAgent(agent agents.Agent) error {
	if closer, ok := agent.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// prepare comes before training, and so after a state has been loaded, as in a run.
func (s *session) prepare() error {
	preparer, ok := s.agent.(agents.Preparer)
	if !ok || s.prepared {
		return nil
	}
	s.prepared = true
	return preparer.Prepare(context.Background())
}

func (s *session) startEpisode() {
	if starter, ok := s.agent.(agents.Starter); ok {
		starter.StartEpisode()
	}
}

// step reports whether the first environment's episode has ended.
func (s *session) step() (ended bool, err error) {
	if scheduler, ok := s.agent.(agents.Scheduler); ok {
		scheduler.SetProgress(min(1, float64(s.steps)/maxSteps))
	}
	obs := s.envs.Obs()
	if s.private {
		obs = slices.Clone(obs)
	}
	actions := s.batcher.ActBatch(obs)
	s.actions = append(s.actions, actions...)
	transitions, err := s.envs.Step(actions)
	if err != nil {
		return false, err
	}
	s.steps += len(transitions)
	if s.private {
		transitions = slices.Clone(transitions)
		for i, t := range transitions {
			t.Obs, t.Action, t.Next = slices.Clone(t.Obs), slices.Clone(t.Action), slices.Clone(t.Next)
			transitions[i] = t
		}
	}
	ended = transitions[0].Terminated || transitions[0].Truncated
	err = s.batcher.ObserveBatch(transitions)
	if ended {
		s.startEpisode()
	}
	return ended, err
}

// train takes at least that many steps, and stops between episodes, as training does to evaluate or save.
func (s *session) train(steps int) error {
	if err := s.prepare(); err != nil {
		return err
	}
	for goal := s.steps + steps; ; {
		if ended, err := s.step(); err != nil || ended && s.steps >= goal {
			return err
		}
	}
}

// trainAWhile goes on until a learner has made some updates.
func (s *session) trainAWhile() error {
	learner, learns := s.agent.(agents.Learner)
	if !learns {
		return s.train(200)
	}
	for goal, limit := learner.Updates()+20, s.steps+maxSteps; learner.Updates() < goal; {
		if s.steps > limit {
			return fmt.Errorf("it made fewer than 20 updates in %d steps", maxSteps)
		}
		if err := s.train(50); err != nil {
			return err
		}
	}
	return nil
}

// greedy plays the first step of an episode of its own.
func (s *session) greedy(obs []float32) ([]float32, error) {
	action := slices.Clone(s.agent.Act(obs, false))
	s.startEpisode()
	if !s.spec.Action.Contains(action) {
		return nil, fmt.Errorf("without exploring: %w: %v is not in %v", env.ErrAction, action, s.spec.Action)
	}
	return action, nil
}
