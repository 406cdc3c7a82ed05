package env

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
)

// vectorState is stored with gob, which matches fields by name: keep the names.
type vectorState struct {
	Members    []memberState
	Obs        []float32
	Statistics []*Moments
}

type memberState struct {
	Seeds   []byte
	Seed    uint64
	Actions []float32
}

// SaveState writes each environment's seed and its actions since Reset, and the wrappers' statistics.
func (v *Vector) SaveState(w io.Writer) error {
	state := vectorState{Obs: v.obs, Statistics: v.Statistics()}
	for i, m := range v.batch.members {
		seeds, err := v.seeds[i].MarshalBinary()
		if err != nil {
			return err
		}
		state.Members = append(state.Members, memberState{seeds, m.Seed, m.Actions})
	}
	return gob.NewEncoder(w).Encode(state)
}

// LoadState restores what SaveState wrote, by playing the episodes under way again.
func (v *Vector) LoadState(r io.Reader) error {
	var state vectorState
	if err := gob.NewDecoder(r).Decode(&state); err != nil {
		return fmt.Errorf("reading the environments' state: %w", err)
	}
	if len(state.Members) != v.Len() || len(state.Obs) != len(v.obs) {
		return fmt.Errorf("the saved state is not that of %d environments of %v", v.Len(), v.batch.spec.Observation)
	}
	for i, saved := range state.Members {
		obs, err := v.replay(i, saved)
		if err != nil {
			return fmt.Errorf("restoring an environment: %w", err)
		}
		// Normalised observations depend on other episodes too, so only plain ones can be compared.
		if len(state.Statistics) == 0 && !sameToRounding(obs, v.row(state.Obs, i)) {
			return errors.New("the environment is not deterministic: the saved seed and actions lead to another state")
		}
	}
	copy(v.obs, state.Obs)
	return setStatistics(v.batch.members[0].Env, state.Statistics)
}

func (v *Vector) replay(i int, saved memberState) ([]float32, error) {
	obs, err := v.batch.Reset(i, saved.Seed)
	if err != nil {
		return nil, err
	}
	step := Step{Obs: obs}
	for action := range slices.Chunk(saved.Actions, v.batch.spec.Action.Dim()) {
		if err := v.batch.Step(i, action, &step); err != nil {
			return nil, err
		}
	}
	return step.Obs, v.seeds[i].UnmarshalBinary(saved.Seeds)
}

// sameToRounding lets a run go on from another processor, whose last digits may differ.
func sameToRounding(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool {
		return max(x-y, y-x) <= 1e-3*max(1, x, -x)
	})
}
