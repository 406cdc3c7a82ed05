package twopath

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/internal/ascent"
	"github.com/gyrogym/gyrogym/lattice"
)

// The components' clock.
const (
	step                       = 0.0625
	splitterSteps, mirrorSteps = 30, 60
)

// A Purpose is what components are made for.
type Purpose struct {
	Depth  float64 `json:"depth"`
	SigmaP float64 `json:"sigma_p"`
	Rate   float64 `json:"rate"` // the largest |φ̇|
}

// Components are a splitter and a mirror.
type Components struct {
	Purpose
	Splitter Component `json:"splitter"`
	Mirror   Component `json:"mirror"`
}

// A Component is a rate φ̇ for each step of 0.0625. With the Bloch states at q = 0 numbered from 0, a splitter's
// fidelity is |⟨3|U|0⟩|² and a mirror's |U₃₃ − U₄₄|²/4; for a packet, they are averaged over its q.
type Component struct {
	Fidelity float64   `json:"fidelity"`
	Rates    []float64 `json:"rates"`
}

// Optimise finds components by gradient search, from the known ones and from that many random starts.
func Optimise(purpose Purpose, known []Components, starts int) Components {
	ph := lattice.Paper()
	ph.Depth, ph.SigmaP = purpose.Depth, purpose.SigmaP
	grid := lattice.SteeringGrid(ph, lattice.Clock{Rate: purpose.Rate, Discrete: true})
	grid.Points = 16
	_, bands := lattice.Bands(ph.Depth, 0, grid.Reach)

	// A splitter takes time, so the arms of a packet leave it already apart: at q, their phases are ∓q·lead.
	// The first mirror takes that lead away, and the last, which is run backwards, puts it back.
	const lead = 6
	apart := func(band int, q float64) []complex128 {
		state := make([]complex128, len(bands))
		for i, amplitude := range bands[band] {
			side := max(-1, min(1, i-grid.Reach))
			state[i] = cmplx.Rect(amplitude, -q*lead*float64(side))
		}
		return state
	}
	split := func(q float64) []lattice.Move { return []lattice.Move{{From: apart(0, 0), To: apart(3, q)}} }
	reflect := func(q float64) []lattice.Move {
		negative := apart(4, 0)
		for i := range negative {
			negative[i] = -negative[i]
		}
		return []lattice.Move{{From: apart(3, q), To: apart(3, 0)}, {From: apart(4, q), To: negative}}
	}

	rng := rand.New(rand.NewPCG(1, 0)) // fixed, so that a baseline is the same for everyone
	search := func(steps int, moves func(float64) []lattice.Move, of func(Components) Component) (best Component) {
		transfer := lattice.NewTransfer(ph, lattice.Clock{Steps: steps, Step: step}, grid, moves)
		rates := make([]float64, steps)
		for start := range len(known) + starts {
			for i := range rates {
				rates[i] = purpose.Rate * math.Sin(rng.NormFloat64())
			}
			if start < len(known) {
				copy(rates, of(known[start]).Rates)
			}
			c := ascent.New(transfer, rates, purpose.Rate)
			for c.Gradients < 1000 && c.Step() {
			}
			if best.Rates == nil || c.Value > best.Fidelity {
				best = Component{c.Value, c.X}
			}
		}
		return best
	}
	return Components{
		Purpose:  purpose,
		Splitter: search(splitterSteps, split, func(c Components) Component { return c.Splitter }),
		Mirror:   search(mirrorSteps, reflect, func(c Components) Component { return c.Mirror }),
	}
}
