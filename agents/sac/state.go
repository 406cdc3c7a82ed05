package sac

import (
	"encoding/binary"
	"io"

	"github.com/gyrogym/gyrogym/nn"
)

// SaveState writes the networks, the optimisers, the temperature and the replay.
func (a *Agent) SaveState(w io.Writer) error {
	if err := nn.Save(w, a.parts()); err != nil {
		return err
	}
	if err := binary.Write(w, binary.LittleEndian, a.counts); err != nil {
		return err
	}
	return a.replay.SaveState(w)
}

// LoadState reads what an agent with the same settings saved.
func (a *Agent) LoadState(r io.Reader) error {
	if err := nn.Load(r, a.parts()); err != nil {
		return err
	}
	if err := binary.Read(r, binary.LittleEndian, &a.counts); err != nil {
		return err
	}
	return a.replay.LoadState(r)
}

// SavePolicy writes the tensors actor.*.
func (a *Agent) SavePolicy(w io.Writer) error { return nn.Save(w, nn.Parts{"actor": a.actor}) }

// LoadPolicy reads what SavePolicy wrote.
func (a *Agent) LoadPolicy(r io.Reader) error { return nn.Load(r, nn.Parts{"actor": a.actor}) }

func (a *Agent) parts() nn.Parts {
	return nn.Parts{
		"actor": a.actor, "log_alpha": a.logAlpha,
		"actor_optimizer": a.actorOptimizer, "critic_optimizer": a.criticOptimizer,
		"critic1": a.critics[0], "critic2": a.critics[1], "target1": a.targets[0], "target2": a.targets[1],
	}
}
