package analysis

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

// Robustness is the objective against each way in which an apparatus falls short.
type Robustness struct {
	Resolution Curve // of a camera; empty unless the task is a sensor
	Width      Curve // σ_p
	DepthError Curve // as a share of the depth
	PhaseNoise Curve // its standard deviation; it is new every NoiseStep
	Bandwidth  Curve
}

// NoiseStep is the time between independent values of phase noise.
const NoiseStep = 1.0 / 16

func (s *Subject) findRobustness(ctx context.Context) (err error) {
	sweep := func(to *Curve, values []float64, f func(e task.Experiment, value float64) (float64, error)) {
		if err == nil {
			*to, err = curve(ctx, values, func(value float64) (float64, error) { return f(s.Experiment, value) })
		}
	}
	r, depthErrors := &s.Robustness, 21
	if s.SigmaP == 0 {
		depthErrors = 81
	}
	if s.Sensor() != nil {
		sweep(&r.Resolution, geometrically(12, 1e-3, 2), func(e task.Experiment, resolution float64) (float64, error) {
			return e.Under(lattice.Readout{Resolution: resolution}).Task.Value(s.Wave, nil), nil
		})
	}
	widths := []float64{0, 0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2}
	if s.Coupled() {
		widths = widths[4:] // a trap or a mean field needs a packet that a position grid can hold
	}
	sweep(&r.Width, widths, func(e task.Experiment, sigma float64) (float64, error) {
		return atWidth(ctx, e, sigma)
	})
	sweep(&r.DepthError, evenly(depthErrors, -0.2, 0.2), func(e task.Experiment, share float64) (float64, error) {
		e.Depth *= 1 + share
		return e.Value(ctx)
	})
	sweep(&r.PhaseNoise, geometrically(5, 0.003, 0.3), func(e task.Experiment, deviation float64) (float64, error) {
		return underNoise(ctx, e, deviation)
	})
	sweep(&r.Bandwidth, geometrically(11, 5, 1600), func(e task.Experiment, cutoff float64) (float64, error) {
		e.Bandwidth = cutoff
		return e.Value(ctx)
	})
	return err
}

// atWidth is the objective for another packet.
func atWidth(ctx context.Context, e task.Experiment, sigma float64) (float64, error) {
	ratio := sigma / e.SigmaP
	e.SigmaP = sigma
	if !(ratio > 0 && ratio <= 2) || e.Coupled() {
		return e.Converged(ctx)
	}
	e.SetPoints(int(float64(e.Grid.Points) * ratio)) // as closely spaced as before
	return e.Value(ctx)
}

// underNoise is the objective under unknown phase noise, from a few draws that come in opposite pairs.
func underNoise(ctx context.Context, e task.Experiment, deviation float64) (float64, error) {
	draws := 8
	if e.SigmaP == 0 {
		draws = 48
	}
	e.Problem = e.Alone()
	e.Grid.Interpolation = 8 // the mean has few dark fringes to resolve
	waves, err := parallel.Map(ctx, evenly(draws, 0, float64(draws-1)), func(draw float64) (*lattice.Wave, error) {
		rng, sign := rand.New(rand.NewPCG(uint64(draw)/2, 1)), 1-2*math.Mod(draw, 2)
		times := evenly(int(math.Ceil(e.Duration/NoiseStep))+1, 0, e.Protocol.Duration())
		noise := lattice.Protocol{Times: times, Phases: make([]float64, len(times))}
		for i := range times[1:] {
			noise.Phases[i+1] = sign * deviation * rng.NormFloat64()
		}
		noisy := e.Simulation()
		noisy.Protocol = withNoise(e.Protocol, noise)
		return noisy.Final(ctx) // an atom that noise drives out of the basis is lost, and tells nothing
	})
	if err != nil {
		return 0, err
	}
	if sensor := e.Sensor(); sensor != nil {
		return fisherOfMean(ctx, waves, sensor.Readout)
	}
	values := make([]float64, len(waves))
	for i, w := range waves {
		values[i] = e.Task.Value(w, nil)
	}
	return stat.Mean(values, nil), nil
}

// fisherOfMean is the information of the waves' mean distribution. Squaring the mean slope of a few draws would count
// their scatter as signal, so it multiplies the slopes of two independent halves.
func fisherOfMean(ctx context.Context, waves []*lattice.Wave, readout lattice.Readout) (float64, error) {
	draws, err := parallel.Map(ctx, waves, func(w *lattice.Wave) (*lattice.Outcomes, error) {
		return w.Measure(readout), nil
	})
	if err != nil {
		return 0, err
	}
	outcomes, share := len(draws[0].P), 1/float64(len(draws))
	mean := lattice.Outcomes{Detector: draws[0].Detector, P: make([]float64, outcomes)}
	mean.DP = [][]float64{make([]float64, outcomes), make([]float64, outcomes)}
	for i, draw := range draws {
		floats.AddScaled(mean.P, share, draw.P)
		floats.AddScaled(mean.DP[2*i/len(draws)], 2*share, draw.DP[0])
	}
	return max(mean.Information(0, 1), 0), nil
}

// withNoise adds noise, which is linear between its own points, to a protocol.
func withNoise(p, noise lattice.Protocol) (sum lattice.Protocol) {
	for i, j := 0, 0; i < len(p.Times); {
		t := p.Times[i]
		if j < len(noise.Times) && noise.Times[j] < t+1e-9 {
			t, j = min(t, noise.Times[j]), j+1
		}
		if t > p.Times[i]-1e-9 {
			t, i = p.Times[i], i+1
		}
		sum.Times, sum.Phases = append(sum.Times, t), append(sum.Phases, p.At(t)+noise.At(t))
	}
	return sum
}
