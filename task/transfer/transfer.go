// Package transfer is the task of taking one or two states to others, and registers two such tasks. With the Bloch
// states at q = 0 numbered from 0, and in the frame that moves with the lattice:
//
//	"splitter"  |⟨b|U|0⟩|², where b is env.target; the states 3 and 4 are standing waves of the momenta ±4
//	"mirror"    |U₃₃ − U₄₄|²/4, which is 1 if the momenta +4 and −4 change places
package transfer

import (
	"math/cmplx"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// The names of the registered tasks.
const (
	Splitter = "splitter"
	Mirror   = "mirror"
)

type splitterSettings struct {
	Target int `range:"[0,8]" help:"the Bloch state to reach, from 0 for the ground state; 3 has the momenta ±4"`
}

func init() {
	task.Register(Splitter, task.Defaults(), splitterSettings{Target: 3},
		func(s splitterSettings, _ task.Conditions, _ float64) (task.Task, error) {
			return Task{{From: lattice.Band(0), To: lattice.Band(s.Target)}}, nil
		})
	task.Register(Mirror, task.Defaults(), struct{}{}, func(struct{}, task.Conditions, float64) (task.Task, error) {
		return Reflection(lattice.Band, lattice.Band), nil
	})
}

// A Move asks that a state become another.
type Move struct{ From, To lattice.Ket }

// A Task is one move, or two that must gain the same phase. Its objective is their fidelity: the packet's mean of
// |Σ ⟨to|U|from⟩|², over the square of the count of moves. Each q may gain a phase of its own.
type Task []Move

// Reflection returns the moves of a mirror, between two versions of the Bloch states.
func Reflection(from, to func(band int) lattice.Ket) Task {
	even := to(4)
	negative := func(bloch lattice.Bloch, q float64, order int) complex128 { return -even(bloch, q, order) }
	return Task{{From: from(3), To: to(3)}, {From: from(4), To: negative}}
}

// Start evolves the state that each move is from.
func (t Task) Start() lattice.Start {
	start := lattice.Start{State: t[0].From}
	if len(t) > 1 {
		start.Partner = t[1].From
	}
	return start
}

// Value is the fidelity.
func (t Task) Value(final *lattice.Wave, costate *lattice.Costate) (fidelity float64) {
	states, share := [2][]complex128{final.C, final.D[0]}, complex(1/float64(len(t)), 0)
	for i, q := range final.Q {
		var overlap complex128
		for k, move := range t {
			for order := -final.Reach; order <= final.Reach; order++ {
				overlap += share * cmplx.Conj(move.To(final.Bloch, q, order)) * states[k][final.Entry(order, i)]
			}
		}
		fidelity += real(overlap * cmplx.Conj(overlap))
		if costate == nil {
			continue
		}
		costates := [2][]complex128{costate.C, costate.D}
		for k, move := range t {
			for order := -final.Reach; order <= final.Reach; order++ {
				costates[k][final.Entry(order, i)] = share * overlap * move.To(final.Bloch, q, order)
			}
		}
	}
	return fidelity
}

// Figures is the fidelity alone. What it lacks of 1 is converged too.
func (t Task) Figures(final *lattice.Wave) []task.Figure {
	fidelity := min(t.Value(final, nil), 1)
	tolerance := 1e-3*min(fidelity, 1-fidelity) + 5e-7
	return []task.Figure{{Key: "fidelity", Name: "fidelity", Value: fidelity, Tolerance: tolerance}}
}
