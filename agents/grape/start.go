package grape

import (
	"context"
	"math"
	"math/rand/v2"
	"os"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/twopath"
)

// readStart takes the protocol file that agent.start names, if it names one.
func (a *agent) readStart() error {
	problem := a.model.Problem
	switch a.Start {
	case "random", "chirp":
		return nil
	case "two-path":
		if _, err := twopath.Steps(problem.Duration, twopath.Mirrors(problem)); err != nil {
			return input.Errorf("agent.start: %w", err)
		}
		return nil
	}
	file, err := os.Open(a.Start)
	if err != nil {
		return input.Errorf("agent.start: %w; or else: %w", err,
			input.Unknown("start", a.Start, []string{"random", "chirp", "two-path"}))
	}
	defer file.Close()
	// Only its rows count, so what it was made for need not be possible here.
	beltless := settings.Values{"belt_speed": 0, "omega": 0, "omega_range": 0}
	f, _, err := protocol.ReadWith(file, a.Start, protocol.Overrides{Task: problem.Name, Settings: beltless})
	if err != nil {
		return input.Errorf("agent.start: %w", err)
	}
	if duration := f.Protocol.Duration(); !task.SameDuration(duration, problem.Duration) {
		return input.Errorf("agent.start: %s lasts %g, but env.duration is %g", a.Start, duration, problem.Duration)
	}
	a.give(f.Protocol)
	return nil
}

// Prepare finds the two-path components, if they are the start.
func (a *agent) Prepare(ctx context.Context) error {
	if a.Start != "two-path" || a.given != nil {
		return nil
	}
	start, err := twopath.Protocol(ctx, a.model.Problem, twopath.Mirrors(a.model.Problem), a.Times)
	if err == nil {
		a.give(start)
	}
	return err
}

func (a *agent) give(start lattice.Protocol) {
	a.given = start.Rates(a.Times.Steps)
	for i, rate := range a.given {
		a.given[i] = max(-a.Times.Rate, min(a.Times.Rate, rate))
	}
	if a.Optimizer == nil {
		copy(a.Rates, a.given)
	}
}

func (a *agent) nextStart() []float64 {
	a.Afresh = false
	switch {
	case a.Attempts == 0 && a.given != nil:
		return perturbed(a.given, 0.02, a.Times, a.rng)
	case a.Attempts > 0 && (a.given != nil || a.rng.Float64() < a.Revisit):
		return perturbed(a.Rates, 0.05+0.25*a.rng.Float64(), a.Times, a.rng)
	}
	a.Afresh = true
	if a.Start == "chirp" {
		return perturbed(chirp(a.Times, a.rng), 0.12, a.Times, a.rng)
	}
	return perturbed(make([]float64, a.Times.Steps), 0.4, a.Times, a.rng)
}

// perturbed returns rates plus noise, whose size is a share of the largest rate. It pulls them off their bounds,
// where the optimiser is slow to start.
func perturbed(rates []float64, noise float64, times lattice.TimeGrid, rng *rand.Rand) []float64 {
	moved := make([]float64, len(rates))
	for i, rate := range rates {
		moved[i] = times.Rate * math.Sin(math.Asin(max(-1, min(1, rate/times.Rate)))+noise*rng.NormFloat64())
	}
	return moved
}

// chirp shakes at ω = 4p, which couples the momenta p − 1 and p + 1 on both sides at once. It sweeps p up
// to a random height, and then down, so that the search starts with atoms in the high orders.
func chirp(times lattice.TimeGrid, rng *rand.Rand) []float64 {
	top := 9 + 5*rng.Float64()
	ramp := times.Duration() * (0.28 + 0.17*rng.Float64())
	angle := 2 * math.Pi * rng.Float64()
	rates := make([]float64, times.Steps)
	for i := range rates {
		t := (float64(i) + 0.5) * times.Step
		if progress := min(t, times.Duration()-t) / ramp; progress < 1 {
			frequency := 4 * (1.5 + (top-1.5)*math.Pow(progress, 0.6))
			angle += frequency * times.Step
			rates[i] = min(0.9*times.Rate, 1.3*frequency) * math.Cos(angle)
		}
	}
	return rates
}
