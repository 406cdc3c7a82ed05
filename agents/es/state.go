package es

import (
	"encoding/gob"
	"errors"
	"io"

	"github.com/gyrogym/gyrogym/nn"
)

// SaveState writes the parent, the strategy and the generation under way.
func (a *Agent) SaveState(w io.Writer) error {
	if a.Adam != nil {
		if err := nn.Save(w, nn.Parts{"optimizer": a.Adam.optimizer}); err != nil {
			return err
		}
	}
	return gob.NewEncoder(w).Encode(a.progress)
}

// LoadState reads what an agent with the same settings saved, into one that has not trained.
func (a *Agent) LoadState(r io.Reader) error {
	if a.Adam != nil {
		if err := nn.Load(r, nn.Parts{"optimizer": a.Adam.optimizer}); err != nil {
			return err
		}
	}
	if err := gob.NewDecoder(r).Decode(&a.progress); err != nil {
		return err
	}
	if len(a.Parent) != len(a.scratch) || len(a.Episodes) != len(a.players) {
		return errors.New("the saved state is for another policy or agent.envs")
	}
	a.greedy.set(a.Parent)
	for i, e := range a.Episodes {
		widen(a.scratch, e.Parameters)
		a.players[i].set(a.scratch)
	}
	return nil
}

// SavePolicy writes the parent: the tensors outputs for a list, and actor.* for a network.
func (a *Agent) SavePolicy(w io.Writer) error { return nn.Save(w, a.greedy.parts()) }

// LoadPolicy reads what SavePolicy wrote.
func (a *Agent) LoadPolicy(r io.Reader) error {
	if err := nn.Load(r, a.greedy.parts()); err != nil {
		return err
	}
	if a.greedy.network != nil {
		copy(a.greedy.parameters[a.greedy.listed:], a.greedy.network.Weights())
	}
	widen(a.Parent, a.greedy.parameters)
	return nil
}

func (p *policy) parts() nn.Parts {
	parts := nn.Parts{}
	if width := len(p.outputs); p.listed > 0 {
		parts["outputs"] = &nn.Tensor{Shape: []int{p.listed / width, width}, Value: p.parameters[:p.listed]}
	}
	if p.network != nil {
		parts["actor"] = p.network
	}
	return parts
}
