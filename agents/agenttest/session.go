package agenttest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/spaces"
)

// A session trains one agent on one probe, and records what the agent does.
type session struct {
	spec    env.Spec
	source  *rand.PCG
	agent   agents.Agent
	batcher agents.Batcher
	envs    *env.Vector

	steps   int
	actions []float32
	// private hands the agent copies that are never overwritten, which hides the fault of keeping them.
	private bool
}

func start(build Builder, p probe, space spaces.Space, seed uint64) (*session, error) {
	s := &session{spec: (&probeEnv{probe: p, space: space}).Spec(), source: rand.NewPCG(seed, 0)}
	var err error
	if s.agent, err = build(s.spec, rand.New(s.source)); err != nil {
		return nil, err
	}
	s.batcher = agents.Batched(s.agent)
	if s.batcher.Envs() < 1 {
		return nil, fmt.Errorf("it asks for %d environments", s.batcher.Envs())
	}
	s.envs = vectorOf(s.batcher.Envs(), func() env.Env { return &probeEnv{probe: p, space: space} }, seed)
	s.startEpisode()
	return s, nil
}

func vectorOf(n int, newEnv func() env.Env, seed uint64) *env.Vector {
	envs := make([]env.Env, n)
	for i := range envs {
		envs[i] = newEnv()
	}
	return env.NewVector(envs, seed)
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
