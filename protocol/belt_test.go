package protocol

import (
	"io"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
)

// plainFile is rampFile with a belt that takes no search.
func plainFile(t rapid.TB) File {
	f := rampFile(t)
	f.Belt.Kind = belt.Plain
	return f
}

// designedWaveform has the stored belt.
func designedWaveform(t *testing.T) *Waveform {
	f := rampFile(t)
	f.Protocol, f.Problem.Duration, f.Belt.Depth = lattice.FromRates([]float64{16, -3}, 10), 20, 10
	w, err := f.Sample(t.Context(), 2e5, 0)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestAWaveformReadsBackWithTheBeltThatItHas(t *testing.T) {
	w := designedWaveform(t)
	want := append([]float64{}, w.BeltPhases...)
	want[10] += 0.05
	for i, phase := range want {
		w.BeltPhases[i] = math.Remainder(phase, 2*math.Pi)
	}
	for _, write := range []func(io.Writer) error{w.Write, w.WriteNPZ} {
		got, err := readText(saved(t, write), Overrides{})
		if err != nil || got.Belt.Kind != belt.Designed || got.Belt.Depth != 10 ||
			!floats.EqualApprox(got.Belt.Phases.Phases, want, 1e-9) {
			t.Errorf("the %s belt of depth %g: %v", got.Belt.Kind, got.Belt.Depth, err)
		}
	}
	released, err := readText(storedFile(t, "released-waveform.csv"), Overrides{})
	if err != nil || released.Belt.Kind != belt.Plain || released.Belt.Phases.Times == nil {
		t.Errorf("a released waveform has the belt %q: %v", released.Belt.Kind, err)
	}
}

func TestNotesThatBelieADesignedBeltAreRefused(t *testing.T) {
	text := saved(t, designedWaveform(t).Write)
	for _, c := range [][3]string{
		{"belt = designed", "belt = plain", "the plain belt of the notes"},
		{"belt_speed = 8", "belt_speed = 7.5", "the designed belt of the notes"},
		{"belt = designed", "belt = desined", "did you mean"},
		{"belt_depth = 10", "belt_depth = deep", "not a number"},
		{"belt_depth = 10", "belt_depth = -1", "outside"},
	} {
		_, err := readText(strings.Replace(text, c[0], c[1], 1), Overrides{})
		if !input.Is(err) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: %v", c[1], err)
		}
	}
	got, err := readText(text, Overrides{Settings: settings.Values{"belt_speed": 7}})
	if err != nil || got.Belt.Kind != belt.Designed || got.Belt.Phases.Times != nil || len(got.Warnings) != 1 {
		t.Errorf("another belt in force: %v, %q", err, got.Warnings)
	}
}

func TestABiasMovesTheWholeResponse(t *testing.T) {
	for name, key := range map[string]string{"rotation": "omega", "acceleration": "acceleration"} {
		f := rampFile(t)
		f.Problem = problem(t, name, settings.Values{"bandwidth": 5, "sigma_p": 0, key: 0.001})
		biased, err := f.Biased("bias", "0.02")
		if err != nil || biased.Problem.WorkingPoint() != 0.021 {
			t.Fatal(biased.Problem, err)
		}
		before, _ := task.Score(t.Context(), f.Protocol, f.Problem)
		after, err := task.Score(t.Context(), biased.Protocol, biased.Problem)
		if err != nil || math.Abs(after.Value()/before.Value()-1) > 1e-3 {
			t.Errorf("%s: %v became %v (%v)", name, before.Value(), after.Value(), err)
		}
	}
	f := rampFile(t)
	f.Problem = problem(t, "mirror", nil)
	if _, err := f.Biased("bias", "0.02"); !input.Is(err) {
		t.Error("a mirror has no working point:", err)
	}
}
