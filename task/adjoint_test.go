package task

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

type differentiable interface {
	Value(rates []float64) float64
	Gradient(dst []float64)
}

// checkGradient compares with central differences along the gradient itself, and along a random direction.
func checkGradient(t *testing.T, f differentiable, steps int) {
	t.Helper()
	rates, gradient := randomRates(4, steps, 15), make([]float64, steps)
	f.Value(rates)
	f.Gradient(gradient)
	for _, direction := range [][]float64{slices.Clone(gradient), randomRates(5, steps, 1)} {
		const h = 0.004
		floats.Scale(1/floats.Norm(direction, 2), direction)
		at := func(step float64) float64 {
			return f.Value(floats.AddScaledTo(make([]float64, steps), rates, step, direction))
		}
		near(t, "the slope", floats.Dot(gradient, direction), (at(h)-at(-h))/(2*h), 0.01*floats.Norm(gradient, 2))
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	clock := Clock{Steps: 80, Step: 0.125, Rate: 16}
	for name, change := range map[string]func(*Physics, *Smoothing){
		"plane wave": func(ph *Physics, _ *Smoothing) { ph.SigmaP, ph.Omega = 0, 1e-3 },
		"resolved":   func(_ *Physics, s *Smoothing) { s.Background, s.Quantum = 0.01, 0.3 },
		"orders":     func(ph *Physics, _ *Smoothing) { ph.Readout, ph.OmegaRange = Orders, 1e-3 },
		"camera":     func(ph *Physics, _ *Smoothing) { ph.Resolution = 0.05 },
		"tilt":       func(ph *Physics, _ *Smoothing) { ph.Resolution, ph.RejectTilt = 0.05, true },
		"worst":      func(ph *Physics, _ *Smoothing) { ph.SigmaP, ph.DepthError, ph.Over = 0, 0.1, Worst },
		"soft worst": func(ph *Physics, s *Smoothing) { ph.SigmaP, ph.DepthError, ph.Over, s.Softness = 0, 0.1, Worst, 0.3 },
	} {
		t.Run(name, func(t *testing.T) {
			ph, smoothing := Paper(), Smoothing{}
			change(&ph, &smoothing)
			kernel.ForEachLevel(t, func(t *testing.T) {
				grid := SteeringGrid(ph, clock)
				grid.Points, grid.Cases = 32, 3
				a := NewAdjoint(ph, clock, grid)
				a.Smoothing = smoothing
				checkGradient(t, a, clock.Steps)
			})
		})
	}
}

func TestAdjointValueIsTheScore(t *testing.T) {
	p, ph := reference(t, "continuous.csv"), planeWave()
	clock := Clock{Steps: 500, Step: 0.0625, Rate: 16}
	near(t, "the value", NewAdjoint(ph, clock, SteeringGrid(ph, clock)).Value(p.Rates(500)), 55.6591, 0.1)
}

func TestTransfer(t *testing.T) {
	clock, grid := Clock{Steps: 30, Step: 0.0625, Rate: 16}, Grid{Points: 16, Span: 3, Reach: 8, Step: 0.0625}
	band := func(q float64, n int) (state []complex128) {
		_, states := Bands(10, q, grid.Reach)
		for _, x := range states[n] {
			state = append(state, complex(x, 0))
		}
		return state
	}
	stay := NewTransfer(Paper(), clock, grid, func(q float64) []Move { return []Move{{band(q, 1), band(q, 1)}} })
	near(t, "the fidelity of a Bloch state at rest", stay.Value(make([]float64, clock.Steps)), 1, 1e-4)

	both := func(q float64) []Move { return []Move{{band(q, 0), band(q, 0)}, {band(q, 1), band(q, 1)}} }
	beat := math.Cos((3.4924743667 + 2.1530783420) * clock.Duration() / 2)
	near(t, "that of two", NewTransfer(planeWave(), clock, grid, both).Value(make([]float64, clock.Steps)), beat*beat, 1e-4)
	checkGradient(t, NewTransfer(Paper(), clock, grid, both), clock.Steps)
}

func BenchmarkAdjoint(b *testing.B) {
	for _, c := range []struct {
		name  string
		ph    Physics
		steps int
	}{{"plane-wave", planeWave(), 500}, {"packet", Paper(), 500}, {"packet-5000-steps", Paper(), 5000}} {
		clock := Clock{Steps: c.steps, Step: 31.25 / float64(c.steps), Rate: 16}
		a, rates, gradient := NewAdjoint(c.ph, clock, SteeringGrid(c.ph, clock)), randomRates(1, c.steps, 16), make([]float64, c.steps)
		b.Run(c.name+"/value", func(b *testing.B) {
			for b.Loop() {
				a.Value(rates)
			}
		})
		b.Run(c.name+"/value-and-gradient", func(b *testing.B) {
			for b.Loop() {
				a.Value(rates)
				a.Gradient(gradient)
			}
		})
	}
}
