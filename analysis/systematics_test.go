package analysis

import (
	"math"
	"testing"

	"github.com/gyrogym/gyrogym/protocol"
)

const laboratoryRecord = "../benchmarks/records/GyroLab-v0-continuous.csv"

// The figures are those of an independent solver on a position grid, in rad/s for rubidium.
func TestImperfectionsReadAsRotation(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
	units, s := rubidium(t), must(Score(t.Context(), load(t, laboratoryRecord)))(t)
	estimator := must(newEstimator(t.Context(), s.Coarser()))(t)
	wider := estimator.Experiment
	wider.Grid.Widen()
	cases := map[Imperfection]struct{ size, want, tolerance float64 }{
		Tilt:       {1e-3 * protocol.Gravity / units.Acceleration(), -0.021, 0.001},
		DepthError: {0.05, 0.044, 0.001},
		Trap:       {math.Pow(30/units.RecoilHertz(), 2), -0.016, 0.007}, // 0.1 Hz moves it by that much
		MeanField:  {200 / units.RecoilHertz(), -0.031, 0.001},
	}
	for _, d := range disturbances(s.Experiment) {
		c, known := cases[d.Imperfection]
		if !known {
			continue
		}
		delete(cases, d.Imperfection)
		got := must(estimator.read(t.Context(), wider, d, c.size))(t) * units.Recoil()
		if math.Abs(got-c.want) > c.tolerance {
			t.Errorf("%s reads as %.4f, not %g", d.Imperfection, got, c.want)
		}
	}
	if len(cases) > 0 {
		t.Error("no disturbance has", cases)
	}
}

func TestAPlaneWaveHasNoTrapOrMeanFieldAmongItsSystematics(t *testing.T) {
	f := searched(t, 0)
	f.Problem.Bandwidth = 30
	s := must(Score(t.Context(), f))(t)
	found := must(s.Systematics(t.Context()))(t)
	if len(found) != 4 || found[3].Imperfection != BandwidthError {
		t.Fatal(found)
	}
	estimator := must(newEstimator(t.Context(), s.Experiment))(t)
	curve := must(estimator.sweep(t.Context(), disturbances(s.Experiment)[3], 0))(t)
	within(t, "the slope", found[3].Slope, (curve.Y[4]-curve.Y[2])/(curve.X[4]-curve.X[2]), 0.05)
}
