package task_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/acceleration"
	"github.com/gyrogym/gyrogym/task/transfer"
)

// checkGradient compares with central differences along the gradient itself, and along a random direction.
func checkGradient(t *testing.T, f *task.Objective, steps int) {
	t.Helper()
	rates, gradient := randomRates(4, steps, 15), make([]float64, steps)
	f.Value(rates)
	f.Gradient(gradient)
	length := floats.Norm(gradient, 2)
	for _, direction := range [][]float64{slices.Clone(gradient), randomRates(5, steps, 1)} {
		const h = 0.004
		floats.Scale(1/floats.Norm(direction, 2), direction)
		at := func(step float64) float64 {
			return f.Value(floats.AddScaledTo(make([]float64, steps), rates, step, direction))
		}
		near(t, "the slope", floats.Dot(gradient, direction), (at(h)-at(-h))/(2*h), 0.01*length)
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const duration = 10
	times := lattice.TimeGrid{Steps: 80, Step: 0.125, Rate: 16}
	gyro := func(assignments string) task.Problem { return gyroscope(duration, assignments) }
	other := func(name, assignments string) task.Problem {
		return must(task.New(name, duration, parse(assignments)))
	}
	ofDepth := func(s *task.Sensor) { s.Parameter, s.Scale = lattice.Depth, 1 }
	for name, c := range map[string]struct {
		task.Problem
		task.Smoothing
	}{
		"plane wave":     {Problem: gyro("sigma_p=0 omega=1e-3")},
		"resolved":       {gyro(""), task.Smoothing{Background: 0.01, Quantum: 0.3}},
		"orders":         {Problem: gyro("readout=orders omega_range=1e-3")},
		"camera":         {Problem: gyro("resolution=0.05")},
		"tilt":           {Problem: gyro("resolution=0.05 reject_tilt=true")},
		"worst":          {Problem: gyro("sigma_p=0 depth_error=0.1 over=worst")},
		"soft worst":     {gyro("sigma_p=0 depth_error=0.1 over=worst"), task.Smoothing{Softness: 0.3}},
		"slow actuator":  {Problem: gyro("readout=orders bandwidth=10")},
		"fast actuator":  {Problem: gyro("sigma_p=0 bandwidth=300")},
		"acceleration":   {Problem: gyro("readout=orders acceleration=0.01")},
		"depth":          {Problem: gyro("readout=orders reject_depth=true")},
		"tilt and depth": {Problem: gyro("resolution=0.05 reject_tilt=true reject_depth=true bandwidth=30")},
		"trap":           {Problem: gyro("readout=orders omega=1e-3 trap=0.03 reject_depth=true depth_error=0.1")},
		"strong trap":    {Problem: gyro("readout=orders sigma_p=0.2 trap=0.3")},
		"trap and lag":   {Problem: gyro("sigma_p=0.2 trap=0.3 bandwidth=10")},
		"count noise":    {Problem: gyro("readout=orders atoms=1e4 count_noise=30")},
		"accelerometer":  {Problem: other(acceleration.Name, "acceleration=0.002 reject_depth=true")},
		"depth sensor":   {Problem: other(acceleration.Name, "").WithSensor(ofDepth)},
		"splitter":       {Problem: other(transfer.Splitter, "")},
		"mirror":         {Problem: other(transfer.Mirror, "sigma_p=0.1 bandwidth=30")},
	} {
		t.Run(name, func(t *testing.T) {
			kernel.ForEachLevel(t, func(t *testing.T) {
				grid := c.SearchGrid(times)
				grid.Points, grid.Cases = 32, 3
				objective := task.NewObjective(c.Problem, times, grid)
				objective.Smoothing = c.Smoothing
				checkGradient(t, objective, times.Steps)
			})
		})
	}
}

func TestTheObjectiveIsTheScore(t *testing.T) {
	p, problem := reference("continuous.csv"), planeWave(31.25)
	times := lattice.TimeGrid{Steps: 500, Step: 0.0625, Rate: 16}
	near(t, "the value", task.NewObjective(problem, times, problem.SearchGrid(times)).Value(p.Rates(500)), 55.6591, 0.1)
}

func BenchmarkAdjoint(b *testing.B) {
	paper := gyroscope(31.25, "")
	for _, c := range []struct {
		name    string
		problem task.Problem
		steps   int
	}{
		{"plane-wave", planeWave(31.25), 500}, {"packet", paper, 500}, {"packet-5000-steps", paper, 5000},
		{"trap", gyroscope(31.25, "trap=0.01"), 500},
	} {
		times := lattice.TimeGrid{Steps: c.steps, Step: 31.25 / float64(c.steps), Rate: 16}
		objective := task.NewObjective(c.problem, times, c.problem.SearchGrid(times))
		rates, gradient := randomRates(1, c.steps, 16), make([]float64, c.steps)
		b.Run(c.name+"/value", func(b *testing.B) {
			for b.Loop() {
				objective.Value(rates)
			}
		})
		b.Run(c.name+"/value-and-gradient", func(b *testing.B) {
			for b.Loop() {
				objective.Value(rates)
				objective.Gradient(gradient)
			}
		})
	}
}
