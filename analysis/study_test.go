package analysis

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

func searchedExperiment(t testing.TB, sigma float64) task.Experiment {
	f := searched(t, sigma)
	return must(task.NewExperiment(t.Context(), f.Protocol, f.Problem))(t)
}

func falseRotation(t *testing.T, e task.Experiment, tilt float64) float64 {
	accelerate := func(a *lattice.Apparatus, size float64) { a.Acceleration = size }
	estimator := must(newEstimator(t.Context(), e))(t)
	return must(estimator.read(t.Context(), estimator.Experiment, disturbance{apply: accelerate}, tilt))(t)
}

func TestATiltReadsAsRotation(t *testing.T) {
	const milliradians, gravity = 1e-3, 9.80665
	units := rubidium(t)
	omega := falseRotation(t, searchedExperiment(t, 0), milliradians/1e3*gravity/units.Acceleration())
	within(t, "rad/s per mrad", math.Abs(omega)*units.Recoil()/milliradians, 0.53, 0.02)
}

func TestAPacketsFalseRotationMatchesTheTangent(t *testing.T) {
	e := searchedExperiment(t, 0.1)
	e.Problem = must(e.With(map[string]any{"resolution": 0.02, "reject_tilt": true}))(t)
	o := must(e.Final(t.Context()))(t).Measure(e.Sensor().Readout)
	within(t, "the slope", falseRotation(t, e, 1e-7)/1e-7, o.Information(0, 1)/o.Information(0, 0), 0.01)
}

func TestMomentumThatLeavesTheBasisIsNoticed(t *testing.T) {
	e := searchedExperiment(t, 0)
	e.Grid.Reach = 3
	if _, err := e.Final(t.Context()); !input.Is(err) {
		t.Errorf("a basis of ±3 orders: %v", err)
	}
	within(t, "the figure once the basis has grown", must(e.Value(t.Context()))(t), 53.7944, 0.001)
}

// A first-order filter turns a sine into a known lagging one, so a protocol that holds the latter must score alike.
func TestABandwidthHasAFirstOrderResponse(t *testing.T) {
	const frequency = 10
	limited := searchedExperiment(t, 0)
	lagging, times := limited, evenly(4001, 0, limited.Duration)
	for _, cutoff := range []float64{5, 30, 2000} {
		limited.Bandwidth = cutoff
		limited.Protocol, lagging.Protocol = lattice.Protocol{Times: times}, lattice.Protocol{Times: times}
		for _, at := range times {
			ratio := frequency / cutoff
			sin, cos := math.Sincos(frequency * at)
			limited.Protocol.Phases = append(limited.Protocol.Phases, sin)
			response := (sin - ratio*cos + ratio*math.Exp(-cutoff*at)) / (1 + ratio*ratio)
			lagging.Protocol.Phases = append(lagging.Protocol.Phases, response)
		}
		got, want := must(limited.Final(t.Context()))(t), must(lagging.Final(t.Context()))(t)
		if !floats.EqualApprox(got.Populations(), want.Populations(), 1e-3) {
			t.Errorf("a cut-off of %v gives %.4f, not %.4f", cutoff, got.Populations(), want.Populations())
		}
	}
}

func TestNoiseOnlyCosts(t *testing.T) {
	e := must(searchedExperiment(t, 0).Coarsened(t.Context()))(t)
	within(t, "the figure under faint noise", must(underNoise(t.Context(), e, 1e-5))(t), 53.7944, 0.001)
	if loud := must(underNoise(t.Context(), e, 1))(t); loud > 2 {
		t.Errorf("a radian of noise leaves %v", loud)
	}
}

func TestCoarseningAWaveformKeepsItsShape(t *testing.T) {
	f := searched(t, 0)
	f.Units = rubidium(t)
	e := searchedExperiment(t, 0)
	e.Protocol = must(f.Sample(t.Context(), 10e6, 14))(t).Protocol
	short := must(e.Coarsened(t.Context()))(t).Protocol
	for i, at := range e.Protocol.Times {
		if math.Abs(short.At(at)-e.Protocol.Phases[i]) > 1e-3 || len(short.Times) > 2*len(f.Protocol.Times) {
			t.Fatalf("%v at %v, with %d points", short.At(at), at, len(short.Times))
		}
	}
}

func TestAFreePacketSpreadsAndIsNotDragged(t *testing.T) {
	free := must(task.New("rotation", 30, map[string]any{"depth": 0}))(t)
	e := must(task.NewExperiment(t.Context(), lattice.FromRates([]float64{16}, 30), free))(t)
	f := must(newFilm(t.Context(), e, 2))(t)
	// Its width starts at 1/(2σ_p) = 5, and gains 2σ_p·t = 6 in quadrature.
	for i, width := range []float64{5, math.Hypot(5, 6)} {
		peak := floats.MaxIdx(f.Density[i])
		within(t, "the peak density", f.Density[i][peak], 1/(width*math.Sqrt(2*math.Pi)), 0.001)
		if math.Abs(f.X[peak]) > 1e-9 {
			t.Errorf("the peak is at %v", f.X[peak])
		}
	}
}

func TestDynamicRange(t *testing.T) {
	s := &Subject{Experiment: searchedExperiment(t, 0)}
	if err := s.coarsen(t.Context()); err != nil {
		t.Fatal(err)
	}
	over := lab.Around(s.Problem, 1)
	sweep := must(s.Sweep(t.Context(), over.Low, over.High))(t)
	scan := must(s.scan(t.Context(), sweep, over))(t)
	fisher := func(omega float64) float64 { return must(s.At(omega).Converged(t.Context()))(t) }
	for _, direction := range []int{-1, 1} {
		omega := s.halving(t.Context(), sweep, scan.Fisher, direction)
		if omega*float64(direction) <= 0 || fisher(omega) > 26.95 || fisher(0.99*omega) < 26.85 {
			t.Errorf("it halves at %v in direction %d", omega, direction)
		}
	}
}

// Two ports that swap their atoms as sin(Ω) read Ω = 1 and π − 1 alike.
func TestAnAliasIsFound(t *testing.T) {
	ports := func(omega float64, _ []int) []float64 {
		return []float64{(1 + 0.9*math.Sin(omega)) / 2, (1 - 0.9*math.Sin(omega)) / 2}
	}
	alias, atoms := nearestAlias(ports, 1, divergences(ports, 1, evenly(241, -3, 3)))
	if math.Abs(alias-(math.Pi-1)) > 1e-3 || atoms < 1e6 {
		t.Errorf("an alias at %v, which %v atoms rule out", alias, atoms)
	}
}

func BenchmarkReport(b *testing.B) {
	for _, sigma := range []float64{0, 0.1} {
		s := must(Summarize(b.Context(), searched(b, sigma)))(b)
		b.Run(fmt.Sprint(sigma), func(b *testing.B) {
			for b.Loop() {
				must(s.Study(b.Context(), nil))(b)
			}
		})
	}
}
