package task_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/rotation"
)

func TestTheQuickCameraFollowsTheDetector(t *testing.T) {
	times := lattice.TimeGrid{Steps: 125, Step: 0.25, Rate: 8, Discrete: true}
	for _, resolution := range []float64{0.002, 0.02, 0.1, 0.5, 3} {
		p, err := task.New(rotation.Name, times.Duration(), settings.Values{"sigma_p": 0.1, "resolution": resolution})
		if err != nil {
			t.Fatal(err)
		}
		s := task.NewStepper(p, times, p.SearchGrid(times))
		states, rng := s.NewStates(2), rand.New(rand.NewPCG(1, 0))
		s.Reset(states[0])
		for tick := range times.Steps {
			now := states[(tick+1)%2]
			s.Step(now, states[tick%2], times.Rate*float64(rng.IntN(3)-1))
			if tick%25 != 24 {
				continue
			}
			got, want := s.CameraFisher(now, 0, resolution), p.Task.Value(s.Wave(now, 0, 0), nil)
			if !(math.Abs(got/want-1) < 0.01) {
				t.Errorf("resolution %g, tick %d: %g, but the detector has %g", resolution, tick, got, want)
			}
		}
	}
}

// waiting returns a gyroscope's experiment whose protocol shakes, waits, and shakes again.
func waiting(t *testing.T, values settings.Values) task.Experiment {
	t.Helper()
	rates, rng := make([]float64, 500), rand.New(rand.NewPCG(2, 0))
	for i := range rates {
		if i%230 < 25 {
			rates[i] = 16 * (2*rng.Float64() - 1)
		}
	}
	p, err := task.New(rotation.Name, 31.25, values)
	if err != nil {
		t.Fatal(err)
	}
	grid := lattice.Grid{Points: 32, Span: 4, Reach: 9, Step: 0.0625}
	return task.Experiment{Problem: p, Protocol: lattice.FromRates(rates, 0.0625), Grid: grid}
}

// distance is how far two waves are apart, in their amplitudes or in a tangent as a share of its size.
func distance(a, b *lattice.Wave) float64 {
	worst := cmplxs.Distance(a.C, b.C, 2)
	for k := range a.D {
		worst = max(worst, cmplxs.Distance(a.D[k], b.D[k], 2)/cmplxs.Norm(a.D[k], 2))
	}
	return worst
}

func TestStridesCrossAWaitAsStepsDo(t *testing.T) {
	for _, values := range []settings.Values{
		{"sigma_p": 0}, {"sigma_p": 0.1, "omega": 1e-4},
		{"sigma_p": 0.05, "bandwidth": 30, "acceleration": 1e-4, "reject_depth": true, "reject_tilt": true},
	} {
		e := waiting(t, values)
		stepped, err := e.Final(t.Context())
		e.Grid.Stride = 0.25
		strode, other := e.Final(t.Context())
		if err != nil || other != nil {
			t.Fatal(err, other)
		}
		if apart := distance(stepped, strode); !(apart > 0 && apart < 2e-3) {
			t.Errorf("%v: the waves are %g apart", values, apart)
		}
	}
}

func TestASweepGivesTheWavesBetweenItsSimulations(t *testing.T) {
	e := waiting(t, settings.Values{"sigma_p": 0.1})
	fringe := e.Sensor().Fringe
	sweep, err := e.Sweep(t.Context(), -3*fringe, 3*fringe)
	if err != nil {
		t.Fatal(err)
	}
	for _, fringes := range []float64{-2.93, 0.11, 1.7} {
		want, err := e.At(fringes * fringe).Final(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if apart := distance(want, sweep.At(fringes*fringe)); !(apart < 2e-3) {
			t.Errorf("at %g fringes the waves are %g apart", fringes, apart)
		}
	}
}
