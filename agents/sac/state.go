package sac

import (
	"encoding/binary"
	"io"

	"github.com/gyrogym/gyrogym/nn"
)

// SaveState writes the networks, the optimisers, the temperature and the replay.
func (a *Agent) SaveState(w io.Writer) error {
	a.loop.Wait()
	if err := nn.Save(w, a.learner.parts()); err != nil {
		return err
	}
	if err := binary.Write(w, binary.LittleEndian, a.learner.counts); err != nil {
		return err
	}
	if err := a.learner.replay.SaveState(w); err != nil {
		return err
	}
	return a.loop.SaveState(w)
}

// LoadState reads what an agent with the same settings saved.
func (a *Agent) LoadState(r io.Reader) error {
	a.loop.Wait()
	if err := nn.Load(r, a.learner.parts()); err != nil {
		return err
	}
	if err := binary.Read(r, binary.LittleEndian, &a.learner.counts); err != nil {
		return err
	}
	if err := a.learner.replay.LoadState(r); err != nil {
		return err
	}
	err := a.loop.LoadState(r)
	a.steps = a.learner.Steps + int64(a.loop.Pending())
	return err
}

// SavePolicy writes the tensors actor.*.
func (a *Agent) SavePolicy(w io.Writer) error { return nn.Save(w, nn.Parts{"actor": a.loop.Policy}) }

// LoadPolicy reads what SavePolicy wrote.
func (a *Agent) LoadPolicy(r io.Reader) error { return a.loop.LoadPolicy(r, "actor") }

func (l *learner) parts() nn.Parts {
	return nn.Parts{
		"actor": l.now.actor, "log_alpha": l.logAlpha,
		"actor_optimizer": l.actorOptimizer, "critic_optimizer": l.criticOptimizer,
		"critic1": l.critics[0].online, "critic2": l.critics[1].online,
		"target1": l.critics[0].target, "target2": l.critics[1].target,
	}
}
