package agenttest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/spaces"
)

// Verify trains the agent briefly, several times over, and returns the first breach of the contract:
//
//   - its actions lie within the space, which is Discrete(2) or a finite Box(1);
//   - its random stream decides everything that it does;
//   - it copies the slices that it keeps;
//   - acting without exploring does not change its training;
//   - an [agents.Resumer] goes on exactly as an unbroken run does;
//   - an [agents.PolicySaver]'s policy acts the same in another agent.
func Verify(build Builder, space spaces.Space) error {
	p := probes()[2]
	fresh := func(seed uint64) (*session, error) { return start(build, p, space, seed) }
	// run trains in two halves, and returns the session that finished.
	run := func(private bool, between func(*session) (*session, error)) (*session, error) {
		s, err := fresh(1)
		if err != nil {
			return nil, err
		}
		s.private = private
		if err = s.trainAWhile(); err == nil && between != nil {
			s, err = between(s)
		}
		if err != nil {
			return nil, err
		}
		return s, s.trainAWhile()
	}
	unbroken, err := run(true, nil)
	if err != nil {
		return err
	}
	for _, variant := range []struct {
		blame   string
		private bool
		between func(*session) (*session, error)
	}{
		{"it draws on randomness other than the stream that it was built with", true, nil},
		{"it keeps a slice that is valid only during a call", false, nil},
		{"acting without exploring changes its training", true, func(s *session) (*session, error) {
			_, err := p.policy(s)
			return s, err
		}},
		{"SaveState or LoadState misses something", true, func(s *session) (*session, error) {
			return resume(s, fresh)
		}},
	} {
		s, err := run(variant.private, variant.between)
		if err != nil {
			return err
		}
		if !slices.Equal(s.actions, unbroken.actions) || !bytes.Equal(outcome(s), outcome(unbroken)) {
			return fmt.Errorf("the same seed gave another run: %s", variant.blame)
		}
	}
	return checkPolicy(p, unbroken, fresh)
}

// outcome shows differences that are too small to have changed an action yet.
func outcome(s *session) []byte {
	var state bytes.Buffer
	if learner, ok := s.agent.(agents.Learner); ok {
		fmt.Fprint(&state, learner.Updates())
	}
	if saver, ok := s.agent.(agents.PolicySaver); ok {
		_ = saver.SavePolicy(&state) // checkPolicy reports its errors
	}
	return state.Bytes()
}

// resume carries a session over to a new agent, as train --resume does.
func resume(old *session, fresh func(seed uint64) (*session, error)) (*session, error) {
	resumer, ok := old.agent.(agents.Resumer)
	if !ok {
		return old, nil
	}
	s, err := fresh(1)
	if err != nil {
		return nil, err
	}
	var state bytes.Buffer
	if err := errors.Join(resumer.SaveState(&state), s.agent.(agents.Resumer).LoadState(&state)); err != nil {
		return nil, err
	}
	*s.source, s.envs, s.steps, s.actions, s.private = *old.source, old.envs, old.steps, old.actions, old.private
	return s, nil
}

func checkPolicy(p probe, trained *session, fresh func(seed uint64) (*session, error)) error {
	saver, ok := trained.agent.(agents.PolicySaver)
	if !ok {
		return nil
	}
	s, err := fresh(2)
	if err != nil {
		return err
	}
	var policy bytes.Buffer
	if err := errors.Join(saver.SavePolicy(&policy), s.agent.(agents.PolicySaver).LoadPolicy(&policy)); err != nil {
		return err
	}
	want, wantErr := p.policy(trained)
	got, err := p.policy(s)
	if !slices.Equal(got, want) {
		return errors.New(
			"a reloaded policy acts differently: SavePolicy must hold all that Act needs, a normaliser too")
	}
	return errors.Join(wantErr, err)
}

// policy returns the greedy action in each state.
func (p probe) policy(s *session) ([]float32, error) {
	var actions []float32
	for i := range p.states {
		action, err := s.greedy(p.observe(i))
		if err != nil {
			return nil, err
		}
		actions = append(actions, action...)
	}
	return actions, nil
}
