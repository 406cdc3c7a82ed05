package protocol

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

func storedFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func saved(t rapid.TB, write func(io.Writer) error) string {
	var file strings.Builder
	if err := write(&file); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func readText(text string, overrides Overrides) (File, error) {
	f, _, err := ReadWith(strings.NewReader(text), "f", overrides)
	return f, err
}

func replaced(text, pattern, with string) string {
	return regexp.MustCompile("(?m)"+pattern).ReplaceAllString(text, with)
}

// lastThreeCells matches a waveform's columns beyond time_s and phase.
const lastThreeCells = `(,[^,\n]*){3}$`

// The files named released-* were written by commit 48f96ba, and their figures are that commit's.
func TestStoredFilesGiveTheirFigures(t *testing.T) {
	for _, c := range []struct {
		name, atom, control string
		fisher, tolerance   float64
	}{
		{"note-below.csv", "", Discrete, 32.498, 1e-3},
		{"note-cells.csv", "", Discrete, 32.498, 1e-3},
		{"note-no-break-space.csv", "", Discrete, 32.498, 1e-3},
		{"note-own.csv", "", Discrete, 32.498, 1e-3},
		{"waveform.csv", "", "", 44.606, 1e-3},
		{"waveform-wrapped.csv", "", "", 44.606, 1e-3},
		{"waveform.csv", "Na23", "", 17.9, 3e-3},
		{"released-discrete.csv", "", Discrete, 0.0458766, 1e-3},
		{"released-continuous.csv", "", Continuous, 0.00207747, 1e-3},
		{"released-waveform.csv", "", "", 0.0498746, 1e-3},
		{"released-waveform.npz", "", "", 0.00155863, 1e-3},
	} {
		f, err := readText(storedFile(t, c.name), Overrides{Atom: c.atom})
		if err != nil {
			t.Fatal(c.name, err)
		}
		result, err := task.Score(t.Context(), f.Protocol, f.Problem)
		if err != nil {
			t.Fatal(c.name, err)
		}
		lostCommand := strings.HasPrefix(c.name, "released") && !strings.HasSuffix(f.Command, "--episodes 3")
		if math.Abs(result.Value()/c.fisher-1) > c.tolerance || f.Control != c.control ||
			f.Warnings != nil || lostCommand {
			t.Errorf("%+v: got %v, %q, %q, %q", c, result.Value(), f.Control, f.Command, f.Warnings)
		}
	}
}

func TestAWaveformKeepsItsSecondsInOtherUnits(t *testing.T) {
	f := plainFile(t)
	f.Problem.Omega, f.Problem.OmegaRange = 2e-4, 1e-5
	w, _ := f.Sample(t.Context(), 1e5, 0)
	for _, overrides := range []Overrides{{Atom: "Na23"}, {Wavelength: "1550nm"}} {
		got, err := readText(saved(t, w.Write), overrides)
		if err != nil {
			t.Fatal(err)
		}
		again, _ := got.Sample(t.Context(), 1e5, 0)
		perSecond := func(f File) []float64 {
			return []float64{f.Problem.Omega * f.Units.Recoil(), f.Problem.OmegaRange * f.Units.Recoil()}
		}
		if !floats.EqualApprox(again.BeltPhases, w.BeltPhases, 1e-9) ||
			!floats.EqualApprox(again.Seconds, w.Seconds, 1e-15) ||
			!floats.EqualApprox(perSecond(got), perSecond(f), 1e-12) || got.Control != f.Control {
			t.Errorf("%v: %+v", overrides, got.Problem)
		}
	}
}

func TestEditedFilesAreReadOrRefused(t *testing.T) {
	waveform, wrapped := storedFile(t, "waveform.csv"), storedFile(t, "waveform-wrapped.csv")
	protocol := saved(t, rampFile(t).Write)
	slower := strings.Replace(waveform, "belt_speed = 8", "belt_speed = 7.9", 1)
	rubidium := Overrides{Atom: "Rb87", Wavelength: "1064nm", Settings: settings.Values{"sigma_p": 0}}
	beltSpeed := func(speed float64) Overrides { return Overrides{Settings: settings.Values{"belt_speed": speed}} }
	for name, c := range map[string]struct {
		text             string
		overrides        Overrides
		refusal, warning string
	}{
		"cut in a row":       {text: storedFile(t, "waveform-cut.csv"), refusal: "cut off"},
		"another belt noted": {text: slower, refusal: "phase_y is"},
		"another atom noted": {text: strings.Replace(waveform, "Rb87", "Rb85", 1), refusal: "phase_y is"},
		"its belt given":     {text: slower, overrides: beltSpeed(8)},
		"another belt given": {text: waveform, overrides: beltSpeed(7), warning: "not the one in"},
		"two columns":        {text: replaced(waveform, lastThreeCells, "")},
		"wrapped, bare":      {text: replaced(wrapped, lastThreeCells, ""), refusal: "wrapped"},
		"a phase changed":    {text: replaced(waveform, "1.63062158", "2"), warning: "frequency_hz disagrees"},
		"no notes": {
			text: replaced(waveform, "^#.*", ""), overrides: rubidium,
			warning: "no notes on its physics, and is given the task rotation, env.depth = 10, env.sigma_p = 0,",
		},
		"wrapped protocol": {text: "# depth = 9\ntime,phase\n0,0\n4,3\n8,6\n12,2.7\n", warning: "line 6: the phase"},
		"a row taken out":  {text: strings.Replace(protocol, "4,64\n", "", 1)},
		"a row added":      {text: protocol + "13,0"},
		"a new end":        {text: strings.Replace(protocol, "12,116\n", "11,100", 1)},
		"protocol cut":     {text: strings.TrimSuffix(protocol, "12,116\n"), refusal: "cut off"},
		"last digit cut":   {text: strings.TrimSuffix(protocol, "6\n"), refusal: "cut off"},
	} {
		f, err := readText(c.text, c.overrides)
		if input.Is(err) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) ||
			(f.Warnings != nil) != (c.warning != "") || !strings.Contains(fmt.Sprint(f.Warnings), c.warning) {
			t.Errorf("%s: %v, with the warnings %q", name, err, f.Warnings)
		}
	}
}

// checkCut fails unless the first bytes of a file are refused, or say all that the whole does.
func checkCut(t rapid.TB, text string, whole File, length int) {
	got, err := readText(text[:length], Overrides{})
	if !input.Is(err) && !reflect.DeepEqual(got, whole) {
		t.Fatalf("%d of %d bytes were read as %d of %d rows (%v)",
			length, len(text), len(got.Protocol.Times), len(whole.Protocol.Times), err)
	}
}

func TestACutWaveformIsRefusedOrLosesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		f := plainFile(t)
		rates := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 16, -16, 0.01}), 1, 6).Draw(t, "rates")
		f.Protocol = lattice.FromRates(rates, rapid.Float64Range(10, 14).Draw(t, "duration")/float64(len(rates)))
		f.Problem.Duration = f.Protocol.Duration()
		rate, bits := rapid.Float64Range(4e3, 1e5).Draw(t, "rate"), rapid.IntRange(0, 16).Draw(t, "bits")
		w, err := f.Sample(t.Context(), rate, bits)
		if err != nil {
			t.Fatal(err)
		}
		for _, write := range []func(io.Writer) error{w.Write, w.WriteNPZ} {
			text := saved(t, write)
			whole, err := readText(text, Overrides{})
			if err != nil || whole.Warnings != nil {
				t.Fatal(err, whole.Warnings)
			}
			length := rapid.IntRange(0, len(text)).Draw(t, "length")
			checkCut(t, text, whole, length)
			checkCut(t, text, whole, len(text)-length) // small draws are the likeliest, and the end is the hardest
			checkCut(t, text, whole, strings.LastIndexByte(text[:len(text)-length], '\n')+1)
		}
	})
}

func TestAReleasedWaveformShowsACut(t *testing.T) {
	for _, name := range []string{"released-waveform.csv", "released-waveform.npz", "waveform.csv"} {
		text := storedFile(t, name)
		whole, err := readText(text, Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		for length := range len(text) {
			if len(text)-length < 200 || text[length] == '\n' {
				checkCut(t, text, whole, length)
			}
		}
	}
}
