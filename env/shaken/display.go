package shaken

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/task/twopath"
)

// Render draws the phase so far, and the populations of the momentum orders.
func (e *Env) Render() (image.Image, error) {
	shaking := lattice.FromRates(e.rates, e.times.Step)
	now := report.Series{Style: report.Points, Color: 2}
	now.X, now.Y = shaking.Times[len(e.rates):], shaking.Phases[len(e.rates):]
	populations := report.Series{Style: report.Bars}
	for n := -observedReach; n <= observedReach; n++ {
		populations.X = append(populations.X, float64(2*n))
		populations.Y = append(populations.Y, float64(e.stepper.Nominal.Population(n)))
	}
	return report.Frame(report.Plot{
		Title:  fmt.Sprintf("The phase, after %d of %d steps", len(e.rates), e.times.Steps),
		X:      report.Axis{Label: "time (recoil units)", Max: e.problem.Duration},
		Y:      report.Axis{Label: "φ (rad)"},
		Series: []report.Series{{X: shaking.Times, Y: shaking.Phases}, now},
	}, report.Plot{
		Title: "The momenta", X: report.Axis{Label: "momentum (ħk)"}, Y: report.Axis{Label: "population", Max: 1},
		Series: []report.Series{populations},
	})
}

// Baseline returns the two-path interferometer, at its best working point.
func (e *Env) Baseline(ctx context.Context) (env.Design, error) {
	result, err := twopath.Baseline(ctx, e.model.(Model).Problem)
	if errors.Is(err, twopath.ErrNone) || errors.Is(err, twopath.ErrNoRoom) {
		return nil, input.Errorf("%w", err)
	} else if err != nil {
		return nil, err
	}
	problem := e.model.(Model).Problem.At(result.WorkingPoint())
	return Design{Protocol: result.Protocol, Problem: problem, Control: protocol.Continuous}, nil
}

// SeedOf takes the conditions "depth" and "omega". One that is left out is at the middle of its range.
func (e *Env) SeedOf(conditions map[string]float64) (uint64, error) {
	p := e.model.(Model).Problem
	draw := map[string]float64{"omega": p.Omega, "depth": p.Depth}
	for key, value := range conditions {
		if _, known := draw[key]; !known || !e.draws {
			return 0, input.Errorf("reset has no option %q: under env.draw it has depth and omega, and settings "+
				"are keywords of gymnasium.make and make_vec", key)
		}
		draw[key] = value
	}
	return SeedFor(p, draw["omega"], draw["depth"])
}
