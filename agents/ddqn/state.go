package ddqn

import (
	"encoding/binary"
	"io"

	"github.com/gyrogym/gyrogym/nn"
)

func (a *Agent) parts() nn.Parts {
	return nn.Parts{"online": a.online, "target": a.target, "optimizer": a.optimizer}
}

// SaveState writes the networks with their optimiser, the counts that the schedules follow, and the replay.
func (a *Agent) SaveState(w io.Writer) error {
	if err := nn.Save(w, a.parts()); err != nil {
		return err
	}
	if err := binary.Write(w, binary.LittleEndian, a.counts); err != nil {
		return err
	}
	return a.replay.SaveState(w)
}

// LoadState restores what an agent with the same settings saved.
func (a *Agent) LoadState(r io.Reader) error {
	if err := nn.Load(r, a.parts()); err != nil {
		return err
	}
	if err := binary.Read(r, binary.LittleEndian, &a.counts); err != nil {
		return err
	}
	return a.replay.LoadState(r)
}

// SavePolicy writes the online network, as the state_dict of a torch.nn.Sequential.
func (a *Agent) SavePolicy(w io.Writer) error { return nn.Save(w, nn.Parts{"": a.online}) }

// LoadPolicy sets the online network, and the target network to the same.
func (a *Agent) LoadPolicy(r io.Reader) error {
	if err := nn.Load(r, nn.Parts{"": a.online}); err != nil {
		return err
	}
	a.target.Follow(a.online, 0)
	return nil
}
