package ddqn

import (
	"encoding/gob"
	"io"

	"github.com/gyrogym/gyrogym/nn"
)

func (a *Agent) parts() nn.Parts {
	return nn.Parts{"online": a.online, "target": a.target, "optimizer": a.optimizer}
}

// SaveState writes the networks with their optimiser, the replay, and the counts that the schedules follow.
func (a *Agent) SaveState(w io.Writer) error {
	if err := nn.Save(w, a.parts()); err != nil {
		return err
	}
	if err := a.replay.SaveState(w); err != nil {
		return err
	}
	return gob.NewEncoder(w).Encode(a.progress)
}

// LoadState restores what an agent with the same settings saved.
func (a *Agent) LoadState(r io.Reader) error {
	if err := nn.Load(r, a.parts()); err != nil {
		return err
	}
	if err := a.replay.LoadState(r); err != nil {
		return err
	}
	a.progress = progress{} // gob leaves alone what it saved as zero
	return gob.NewDecoder(r).Decode(&a.progress)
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
