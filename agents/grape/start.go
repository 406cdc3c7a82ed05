package grape

import (
	"math"
	"math/rand/v2"
	"os"

	"github.com/gyrogym/gyrogym/agents/twopath"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
)

// givenStart returns the rates that agent.start names, or nil if starts are to be drawn.
func givenStart(start string, model gyro.Settings) ([]float64, error) {
	var (
		p   lattice.Protocol
		err error
	)
	switch start {
	case "random", "chirp":
		return nil, nil
	case "two-path":
		p, err = twopath.For(twopath.Purpose{Depth: model.Depth, SigmaP: model.SigmaP, Rate: model.Rate}).Sequence(model.Duration, model.BeltCycles)
	default:
		p, err = readProtocol(start)
	}
	if err != nil {
		return nil, input.Errorf("agent.start: %w", err)
	}
	if math.Abs(p.Duration()-model.Duration) > 1e-6*model.Duration {
		return nil, input.Errorf("agent.start: %s lasts %g, but env.duration is %g", start, p.Duration(), model.Duration)
	}
	rates := p.Rates(model.Clock().Steps)
	for i, rate := range rates {
		rates[i] = max(-model.Rate, min(model.Rate, rate))
	}
	return rates, nil
}

func readProtocol(path string) (lattice.Protocol, error) {
	file, err := os.Open(path)
	if err != nil {
		return lattice.Protocol{}, input.Errorf("%w; or else: %w", err, input.Unknown("start", path, []string{"random", "chirp", "two-path"}))
	}
	defer file.Close()
	f, err := lattice.Read(file, path)
	return f.Protocol, err
}

// shaken returns rates plus noise, whose size is a share of the largest rate. It pulls them off their bounds,
// where a climber is slow to start.
func shaken(rates []float64, noise float64, clock lattice.Clock, rng *rand.Rand) []float64 {
	moved := make([]float64, len(rates))
	for i, rate := range rates {
		moved[i] = clock.Rate * math.Sin(math.Asin(max(-1, min(1, rate/clock.Rate)))+noise*rng.NormFloat64())
	}
	return moved
}

// chirp shakes at ω = 4p, which couples the momenta p − 1 and p + 1 on both sides at once. It sweeps p up
// to a random height, and then down, so that a climber starts with atoms in the high orders.
func chirp(model gyro.Settings, rng *rand.Rand) []float64 {
	clock := model.Clock()
	top, ramp, angle := 9+5*rng.Float64(), clock.Duration()*(0.28+0.17*rng.Float64()), 2*math.Pi*rng.Float64()
	rates := make([]float64, clock.Steps)
	for i := range rates {
		t := (float64(i) + 0.5) * clock.Step
		if progress := min(t, clock.Duration()-t) / ramp; progress < 1 {
			frequency := 4 * (1.5 + (top-1.5)*math.Pow(progress, 0.6))
			angle += frequency * clock.Step
			rates[i] = min(0.9*clock.Rate, 1.3*frequency) * math.Cos(angle)
		}
	}
	return rates
}
