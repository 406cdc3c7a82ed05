package lattice_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gyrogym/gyrogym/lattice"
)

func paper() lattice.Apparatus {
	return lattice.Apparatus{Depth: 10, SigmaP: 0.1, BeltSpeed: 8, BeltAcceleration: 3.2, BeltCycles: 1}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.8g, want %.8g ± %.2g", what, got, want, tolerance)
	}
}

func TestBands(t *testing.T) {
	energies, states := lattice.Bands(10, 0, 12)
	for band, want := range []float64{-2.1530783420, 3.4924743667, 5.6130410849, 16.1948373469, 16.2273161874} {
		near(t, "energy", energies[band], want, 1e-9)
	}
	for n, want := range []float64{0.72566, 0.13456, 0.00260} {
		near(t, "population", states[0][12+n]*states[0][12+n], want, 1e-5)
	}
}

func TestBelt(t *testing.T) {
	belt := paper().Belt(31.25)
	for _, point := range [][3]float64{{0, 0, 0}, {2.5, 10, 8}, {15.625, 105, 0}, {28.75, 10, -8}, {31.25, 0, 0}} {
		y, velocity := belt.At(point[0])
		near(t, "y", y, point[1], 1e-9)
		near(t, "velocity", velocity, point[2], 1e-9)
		near(t, "d(swept)/dt", (belt.Swept(point[0]+1e-5)-belt.Swept(point[0]-1e-5))/2e-5, 2*y, 1e-4)

		thrice := lattice.Belt{Speed: 8, Acceleration: 3.2, Duration: 3 * 31.25, Cycles: 3}
		near(t, "swept in a third cycle", thrice.Swept(62.5+point[0]), 2*belt.Swept(31.25)+belt.Swept(point[0]), 1e-8)
	}
}

// A tangent must predict what a small change of its parameter does to the momentum distribution.
func TestTangentsMatchFiniteDifferences(t *testing.T) {
	const duration, scale = 10, 6400
	rng, rates := rand.New(rand.NewPCG(1, 0)), make([]float64, 40)
	for i := range rates {
		rates[i] = 16 * (2*rng.Float64() - 1)
	}
	changes := []float64{lattice.Rotation: 1e-7, lattice.Acceleration: 1e-6, lattice.Depth: 1e-4}
	var start lattice.Start
	for parameter := range changes {
		start.Tangents = append(start.Tangents, lattice.Tangent{Parameter: lattice.Parameter(parameter), Scale: scale})
	}
	plane, lagging := paper(), paper()
	plane.SigmaP = 0
	lagging.Bandwidth, lagging.Acceleration, lagging.Omega = 30, 0.01, 1e-3
	for _, apparatus := range []lattice.Apparatus{plane, paper(), lagging} {
		at := func(parameter lattice.Parameter, change float64) *lattice.Outcomes {
			s := lattice.Simulation{Apparatus: apparatus, Start: start, Protocol: lattice.FromRates(rates, 0.25)}
			s.Grid = lattice.Grid{Points: 64, Span: 5.5, Reach: 10, Step: 0.0625}
			*s.Parameter(parameter) += change
			if parameter == lattice.Acceleration && s.SigmaP > 0 {
				// The packet is sampled where it ends up: at the same final momenta.
				s.Grid.Shift = change * duration / 2 / s.Grid.Spacing(s.SigmaP)
			}
			final, err := s.Final(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			return final.Measure(lattice.Readout{})
		}
		centre := at(lattice.Depth, 0)
		for k, change := range changes {
			parameter := lattice.Parameter(k)
			above, below := at(parameter, change), at(parameter, -change)
			for i, got := range centre.DP[k] {
				want := (above.P[i] - below.P[i]) / (2 * change)
				near(t, "∂P/∂"+parameter.Quantity().Symbol, got*scale, want, []float64{1e-3, 1e-3, 1e-5}[k])
			}
		}
	}
}
