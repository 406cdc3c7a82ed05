package agenttest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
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
//
// It prepares an [agents.Preparer], and closes each agent that is an [io.Closer].
func Verify(build Builder, space spaces.Space) (err error) {
	p := probes()[2]
	c := &checker{build: build, newEnv: p.on(space), train: (*session).trainAWhile}
	defer func() { err = errors.Join(err, c.close()) }()
	unbroken, err := c.compare(func(s *session) error {
		_, err := p.policy(s)
		return err
	})
	if err != nil {
		return err
	}
	return c.checkPolicy(p, unbroken)
}

// A checker runs one agent from one seed in several ways, which must all come out alike.
type checker struct {
	build    Builder
	newEnv   func() (env.Env, error)
	train    func(*session) error // for half of a run
	sessions []*session
}

// A variant is a way to run, and what it suggests if that comes out otherwise.
type variant struct {
	blame   string
	private bool
	between func(*session) (*session, error) // the halves; it returns the session that goes on
}

func (c *checker) start(seed uint64) (*session, error) {
	s, err := start(c.build, c.newEnv, seed)
	if err == nil {
		c.sessions = append(c.sessions, s)
	}
	return s, err
}

func (c *checker) close() (err error) {
	for _, s := range c.sessions {
		err = errors.Join(err, s.close())
	}
	return err
}

// run returns the session that finished.
func (c *checker) run(v variant) (*session, error) {
	s, err := c.start(1)
	if err != nil {
		return nil, err
	}
	s.private = v.private
	err = c.train(s)
	if err == nil && v.between != nil {
		s, err = v.between(s)
	}
	if err != nil {
		return nil, err
	}
	return s, c.train(s)
}

// compare returns the unbroken run, once every variant has come out like it.
func (c *checker) compare(evaluate func(*session) error) (*session, error) {
	unbroken, err := c.run(variant{private: true})
	if err != nil {
		return nil, err
	}
	evaluated := func(s *session) (*session, error) { return s, evaluate(s) }
	for _, v := range []variant{
		{"it draws on randomness other than the stream that it was built with", true, nil},
		{"it keeps a slice that is valid only during a call", false, nil},
		{"acting without exploring changes its training", true, evaluated},
		{"SaveState or LoadState misses something", true, c.resume},
	} {
		s, err := c.run(v)
		if err != nil {
			return nil, err
		}
		alike := slices.Equal(s.actions, unbroken.actions) && slices.Equal(s.rounds, unbroken.rounds)
		if !alike || !bytes.Equal(outcome(s), outcome(unbroken)) {
			return nil, fmt.Errorf("the same seed gave another run: %s", v.blame)
		}
	}
	return unbroken, nil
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
func (c *checker) resume(old *session) (*session, error) {
	resumer, ok := old.agent.(agents.Resumer)
	if !ok {
		return old, nil
	}
	s, err := c.start(1)
	if err != nil {
		return nil, err
	}
	var state bytes.Buffer
	if err := errors.Join(resumer.SaveState(&state), s.agent.(agents.Resumer).LoadState(&state)); err != nil {
		return nil, err
	}
	s.members, old.members = old.members, s.members // so that each is closed once
	*s.source, s.envs, s.private = *old.source, old.envs, old.private
	s.steps, s.actions, s.rounds = old.steps, old.actions, old.rounds
	return s, s.prepare()
}

func (c *checker) checkPolicy(p probe, trained *session) error {
	saver, ok := trained.agent.(agents.PolicySaver)
	if !ok {
		return nil
	}
	s, err := c.start(2)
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
