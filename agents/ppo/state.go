package ppo

import (
	"encoding/gob"
	"errors"
	"io"

	"github.com/gyrogym/gyrogym/nn"
)

// SaveState writes the networks, the optimiser, the normalisers and the rollout under way.
func (a *Agent) SaveState(w io.Writer) error {
	if err := nn.Save(w, a.trainingParts()); err != nil {
		return err
	}
	return gob.NewEncoder(w).Encode(a.progress)
}

// LoadState reads what an agent with the same settings saved.
func (a *Agent) LoadState(r io.Reader) error {
	if err := nn.Load(r, a.trainingParts()); err != nil {
		return err
	}
	var saved progress
	if err := gob.NewDecoder(r).Decode(&saved); err != nil {
		return err
	}
	if len(saved.Rollout.Steps) != len(a.Rollout.Steps) || len(saved.Discounted) != a.s.Envs {
		return errors.New("the saved state is for another agent.envs or agent.horizon")
	}
	a.progress, a.valued = saved, 0
	return nil
}

// SavePolicy writes the tensors actor.*, log_std for Box actions, and obs_mean and obs_variance if
// observations are normalised.
func (a *Agent) SavePolicy(w io.Writer) error {
	parts, mean, variance := a.policyParts()
	for i := range a.obsDim {
		mean[i], variance[i] = float32(a.Seen.Mean[i]), float32(a.Seen.Variance[i])
	}
	return nn.Save(w, parts)
}

// LoadPolicy reads what SavePolicy wrote.
func (a *Agent) LoadPolicy(r io.Reader) error {
	parts, mean, variance := a.policyParts()
	if err := nn.Load(r, parts); err != nil {
		return err
	}
	for i := range a.obsDim {
		a.Seen.Mean[i], a.Seen.Variance[i] = float64(mean[i]), float64(variance[i])
	}
	return nil
}

func (a *Agent) actorParts() nn.Parts {
	parts := nn.Parts{"actor": a.actor}
	if g, ok := a.policy.(*gaussian); ok {
		parts["log_std"] = g.logStd
	}
	return parts
}

func (a *Agent) trainingParts() nn.Parts {
	parts := a.actorParts()
	parts["critic"], parts["optimizer"] = a.critic, a.optimizer
	return parts
}

func (a *Agent) policyParts() (parts nn.Parts, mean, variance []float32) {
	parts = a.actorParts()
	means, variances := nn.NewVector(a.obsDim), nn.NewVector(a.obsDim)
	if a.s.NormalizeObservation {
		parts["obs_mean"], parts["obs_variance"] = means, variances
	}
	return parts, means.Value, variances.Value
}
