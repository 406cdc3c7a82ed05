package ddqn

import (
	"bufio"
	"encoding/gob"
	"io"

	"github.com/gyrogym/gyrogym/nn"
)

func (l *learner) parts() nn.Parts {
	return nn.Parts{"online": l.online, "target": l.target, "optimizer": l.optimizer}
}

// SaveState writes the networks with their optimiser, the replay, and the counts that the schedules follow.
func (a *Agent) SaveState(w io.Writer) error {
	a.loop.Wait()
	if err := nn.Save(w, a.learner.parts()); err != nil {
		return err
	}
	if err := a.learner.replay.SaveState(w); err != nil {
		return err
	}
	if err := a.loop.SaveState(w); err != nil {
		return err
	}
	saved := a.learner.progress
	saved.Episodes, saved.Updates = a.episodes, a.learner.updates
	return gob.NewEncoder(w).Encode(saved)
}

// LoadState restores what an agent with the same settings saved.
func (a *Agent) LoadState(r io.Reader) error {
	a.loop.Wait()
	r = bufio.NewReader(r)
	if err := nn.Load(r, a.learner.parts()); err != nil {
		return err
	}
	if err := a.learner.replay.LoadState(r); err != nil {
		return err
	}
	if err := a.loop.LoadState(r); err != nil {
		return err
	}
	var saved progress
	err := gob.NewDecoder(r).Decode(&saved)
	a.learner.progress, a.learner.updates, a.episodes = saved, saved.Updates, saved.Episodes
	return err
}

// SavePolicy writes the network that acts, as the state_dict of a torch.nn.Sequential.
func (a *Agent) SavePolicy(w io.Writer) error { return nn.Save(w, nn.Parts{"": a.loop.Policy}) }

// LoadPolicy sets the online network, and the target network to the same.
func (a *Agent) LoadPolicy(r io.Reader) error {
	if err := a.loop.LoadPolicy(r, ""); err != nil {
		return err
	}
	a.learner.target.Follow(a.learner.online, 0)
	return nil
}
