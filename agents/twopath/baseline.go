package twopath

import (
	"math"

	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/lattice"
)

// A Result is the two-path interferometer at its best rotation rate.
type Result struct {
	Protocol lattice.Protocol
	Omega    float64
	lattice.Figures
}

// Baseline returns the two-path interferometer for that physics and duration, with a loop for each cycle of the belt.
// It works at whichever Ω within one fringe about the working point is best for the physics' read-out.
// Its components shake no faster than the registered gyroscopes do.
func Baseline(ph lattice.Physics, duration float64) (*Result, error) {
	if err := ph.Check(duration); err != nil {
		return nil, err
	}
	steps, wait, err := waitSteps(duration, ph.BeltCycles)
	if err != nil {
		return nil, err
	}
	clock := lattice.Clock{Steps: steps, Step: duration / float64(steps), Rate: gyro.Defaults().Rate}
	protocol, err := For(Purpose{ph.Depth, ph.SigmaP, clock.Rate}).Sequence(duration, ph.BeltCycles)
	if err != nil {
		return nil, err
	}
	rates, grid := protocol.Rates(steps), lattice.SteeringGrid(ph, clock)
	grid.Reach -= 2 // its atoms stay in the low orders

	const samples, halvings = 16, 4
	centre, highest, spacing := ph.Omega, -1.0, fringe(ph.Belt(duration), steps, wait)/samples
	try := func(omega float64) {
		trial := ph
		trial.Omega = max(-1, min(1, omega))
		if value := lattice.NewAdjoint(trial, clock, grid).Value(rates); value > highest {
			highest, ph.Omega = value, trial.Omega
		}
	}
	for i := -samples / 2; i <= samples/2; i++ {
		try(centre + float64(i)*spacing)
	}
	for range halvings {
		centre, spacing = ph.Omega, spacing/2
		try(centre - spacing)
		try(centre + spacing)
	}
	score, err := lattice.Score(protocol, ph)
	if err != nil {
		return nil, err
	}
	return &Result{protocol, ph.Omega, score.Figures}, nil
}

// fringe is the period in Ω that the enclosed area gives, if the arms turn round at the middle of each mirror.
func fringe(belt lattice.Belt, steps, wait int) float64 {
	const splitting = 8
	half := float64(wait) + mirrorSteps/2 // of the steps from one mirror to the next
	first := float64(steps) - splitterSteps - 4*half*float64(belt.Cycles) + half
	area := -belt.Swept(belt.Duration)
	for loop := range belt.Cycles {
		turn := first + 4*half*float64(loop)
		area += 2 * (belt.Swept((turn+2*half)*step) - belt.Swept(turn*step))
	}
	return 2 * math.Pi / math.Abs(splitting*area)
}
