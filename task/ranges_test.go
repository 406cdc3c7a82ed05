package task_test

import (
	"context"
	"errors"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

func TestRangesCombineTheirMembers(t *testing.T) {
	skipIfShort(t)
	p, problem := lattice.FromRates(randomRates(2, 40, 16), 0.25), planeWave(10)
	var figures []float64
	for i := range 101 {
		problem.Depth = 9.8 + 0.4*(float64(i)+0.5)/101
		figures = append(figures, mustScore(t, p, problem).Value())
	}
	problem.Depth, problem.DepthError = 10, 0.02
	mean := floats.Sum(figures) / 101
	near(t, "mean", mustScore(t, p, problem).Value(), mean, 3e-3*mean)
	problem.Over = task.Worst
	near(t, "worst", mustScore(t, p, problem).Value(), floats.Min(figures), 1e-2*mean)
}

// Evenly spaced cases miss these dips: two doublings in a row can agree on twice the true figure.
func TestTheWorstCaseFindsNarrowDips(t *testing.T) {
	skipIfShort(t)
	for _, name := range []string{"searched-plane-wave.csv", "continuous.csv"} {
		p, problem := reference(name), planeWave(31.25)
		// It scans, and then again more finely about each local minimum.
		var scan func(centre, width float64, points, zooms int) float64
		scan = func(centre, width float64, points, zooms int) float64 {
			omegas, values := floats.Span(make([]float64, points), centre-width, centre+width), make([]float64, points)
			for i, omega := range omegas {
				values[i] = onGrid(p, problem.At(omega), lattice.Grid{Reach: 10, Step: 0.0625})
			}
			least := floats.Min(values)
			for i := 1; i < points-1 && zooms > 0; i++ {
				if values[i] < min(values[i-1], values[i+1]) {
					least = min(least, scan(omegas[i], omegas[1]-omegas[0], 15, zooms-1))
				}
			}
			return least
		}
		least := scan(0, 2e-4, 600, 3)
		problem.OmegaRange, problem.Over = 2e-4, task.Worst
		near(t, name, mustScore(t, p, problem).Value(), least, 0.01*least)
	}
}

func TestRangesTooWideAreRefusedBeforeAnyWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // any simulation would return this
	problem := gyroscope(31.25, "sigma_p=0 omega_range=0.01 depth_error=0.5")
	_, err := task.Score(ctx, reference("searched-plane-wave.csv"), problem)
	if !input.Is(err) || !errors.Is(err, task.ErrNotConverged) {
		t.Errorf("got %v", err)
	}
}
