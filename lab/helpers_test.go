package lab

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// must returns the value, and fails the test that it is given if there was an error.
func must[T any](value T, err error) func(t testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func within(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= share) {
		t.Errorf("%s is %v, not %v within %g%%", what, got, want, 100*share)
	}
}

func load(t testing.TB, path string) protocol.File {
	return must(protocol.Read(bytes.NewReader(must(os.ReadFile(path))(t)), path))(t)
}

// searched returns a reference protocol: the one for a plane wave, or for the paper's packet.
func searched(t testing.TB, sigma float64) protocol.File {
	name := "searched-wave-packet"
	if sigma == 0 {
		name = "searched-plane-wave"
	}
	f := load(t, "../task/testdata/"+name+".csv")
	f.Problem = must(f.Problem.With(settings.Values{"sigma_p": sigma}))(t)
	return f
}

// robust returns a protocol that rejects the tilt and the depth, in the apparatus that it was made for.
func robust(t testing.TB) protocol.File {
	f := load(t, "testdata/robust.csv")
	f.Problem = must(f.Problem.With(settings.Values{
		"readout": "orders", "sigma_p": 0.05, "bandwidth": 29.6, "atoms": 40000, "count_noise": 30,
		"reject_tilt": true, "reject_depth": true,
	}))(t)
	return f
}

// milliradian is a tilt for rubidium at 1064 nm.
const milliradian = 3.567e-4

func rehearse(t testing.TB, shaking lattice.Protocol, truth task.Problem, r Rehearsal, seed uint64) *Counts {
	return must(r.Simulate(t.Context(), shaking, truth, rand.New(rand.NewPCG(seed, seed))))(t)
}

func estimate(t testing.TB, f protocol.File, counts, reference *Counts, prior metrology.Interval) *Estimate {
	m := must(NewEstimator(t.Context(), f.Protocol, f.Problem, prior))(t)
	return must(m.Estimate(t.Context(), counts, reference))(t)
}
