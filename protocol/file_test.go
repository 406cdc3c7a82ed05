package protocol

import (
	"bytes"
	"io"
	"math"
	"reflect"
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

func rampFile(t rapid.TB) File {
	units, err := ParseUnits("Rb87", "1064nm")
	if err != nil {
		t.Fatal(err)
	}
	return File{
		Protocol: lattice.FromRates([]float64{16, -3, 16}, 4), Units: units,
		Problem: problem(t, "rotation", settings.Values{"depth": 12, "readout": "orders"}),
		Control: Continuous, Command: "gyrogym train --set env.depth=12",
	}
}

func problem(t rapid.TB, name string, values settings.Values) task.Problem {
	p, err := task.New(name, 12, values)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestRecoilFrequency(t *testing.T) {
	for _, atom := range []string{"Rb87", "rb-87", "87Rb", "86.909u", "86.909", "1.44316e-25kg", "1.44316e-25"} {
		u, err := ParseUnits(atom, "1064nm")
		if err != nil || math.Abs(u.RecoilHertz()-2027.8) > 0.05 || math.Abs(u.Recoil()-2*math.Pi*2027.8) > 0.4 {
			t.Errorf("%s: %+v, %v", atom, u, err)
		}
	}
	for _, atom := range []string{"", "Rb", "87kg", "-3u", "NaN", "87g"} {
		if _, err := ParseUnits(atom, "1064nm"); !input.Is(err) {
			t.Errorf("%q: %v", atom, err)
		}
	}
}

func TestFileRoundTrip(t *testing.T) {
	f := rampFile(t)
	var text bytes.Buffer
	if err := f.Write(&text); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(&text, "f"); err != nil || !reflect.DeepEqual(got, f) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNotes(t *testing.T) {
	const rows = "time,phase\n0,0\n12,1\n"
	for _, notes := range []string{
		"# sigma_p = 0.05", "# env.sigma_p=0,05;;", "# Sigma P: 0.05 # narrow", "# sigma_p = 5e−2", "# sigma_p 0.05",
		`"sigma_p";"0,05";`, "sigma_p\t0.05", "#,sigma_p,=,0.05", "#\xa0sigma_p\xa0= 0.05",
		"sigma_p = 0.05\n# user = a\n# date = 1\n# date = 2",
		"sigma_p = 0.05\n# control = PID\n# depth scan\nOmega, again\n# over 3 days",
	} {
		if f, err := Read(strings.NewReader(notes+"\n"+rows), "f"); err != nil || f.Problem.SigmaP != 0.05 {
			t.Errorf("%q: %+v, %v", notes, f.Problem, err)
		}
	}
	for notes, want := range map[string]string{
		"# detph = 12":                    `line 1: unknown setting "detph": did you mean "depth"`,
		"# sigma = 0":                     `did you mean "sigma_p"`,
		"# depth (Er) = 12":               `did you mean "depth"`,
		"# Ω₀ = 0.001":                    `did you mean "omega"`,
		"depth,12 Er":                     "line 1: depth",
		"# depth = -1":                    "line 1: depth",
		"# depth = 9\n# depth = 8":        "line 2: depth is given twice",
		"# format_version = 3":            "format_version 1 and 2",
		"# atom = Rb8\n# wavelength: 1um": "f: unknown atom",
		"time_s,phase\n0,0\n1,1\n#":       "line 5",
	} {
		if _, err := Read(strings.NewReader(notes+"\n"+rows), "f"); !input.Is(err) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", notes, err, want)
		}
	}
}

func TestATypographicMinusInANote(t *testing.T) {
	f, err := readText("# omega = −0.0001\ntime,phase\n0,0\n12,1\n", Overrides{})
	if err != nil || f.Problem.Omega != -1e-4 {
		t.Errorf("%+v, %v", f.Problem, err)
	}
}

func TestOverridesAreReported(t *testing.T) {
	const text = "# depth = 12\n# atom = Rb87\n# wavelength = 1064nm\ntime_s,phase\n0,0\n0.001,1\n"
	f, changes, err := ReadWith(strings.NewReader(text), "f",
		Overrides{Settings: settings.Values{"depth": "9", "sigma_p": "0.1"}, Wavelength: "532nm"})
	want := []string{
		"using Rb87 at 532 nm in place of the protocol's Rb87 at 1064 nm",
		"the waveform keeps its seconds and phases, which makes env.belt_acceleration = 0.2",
		"the waveform keeps its seconds and phases, which makes env.belt_speed = 2",
		"using env.depth = 9 in place of the protocol's 12",
	}
	if err != nil || !reflect.DeepEqual(changes, want) || math.Abs(f.Protocol.Duration()-4*2*math.Pi*2.0278) > 0.01 {
		t.Errorf("%+v, %q, %v", f, changes, err)
	}
	if _, err := Read(strings.NewReader("time_s,phase\n0,0\n0.001,1\n"), "f"); !input.Is(err) {
		t.Errorf("seconds without an atom: %v", err)
	}
}

func TestTheLastSampleIsTheLastPhase(t *testing.T) {
	f := plainFile(t)
	property.Check(t, func(t *rapid.T) {
		w, err := f.Sample(t.Context(), rapid.Float64Range(1e4, 3e5).Draw(t, "rate"), 0)
		if err != nil {
			t.Fatal(err)
		}
		last := len(w.Seconds) - 1
		if _, err := w.Protocol.Check(); err != nil || w.Protocol.Phases[last] != 116 ||
			floats.Max(w.Protocol.Phases) != 116 ||
			w.Seconds[last] != 12/f.Units.Recoil() || w.BeltPhases[last] != 0 {
			t.Fatalf("it ends at %v s with the phase %v (%v)", w.Seconds[last], w.Protocol.Phases[last], err)
		}
	})
}

func TestWaveformInSIUnits(t *testing.T) {
	f := plainFile(t)
	w, _ := f.Sample(t.Context(), 1e6, 0)
	// A rate of 16 ω_r is 16 recoil frequencies, and so is the belt's top speed of 4ħk/m.
	x, y := w.frequencies()
	if want := 16 * 2027.8; math.Abs(x[0]-want) > 1 || math.Abs(floats.Min(y)+want) > 1 || y[len(y)/4] >= 0 {
		t.Errorf("offsets of %v and %v Hz", x[0], floats.Min(y))
	}
	w, _ = f.Sample(t.Context(), 1e6, 8)
	for i, phase := range w.Protocol.Phases {
		if code := phase / (2 * math.Pi) * 256; math.Abs(code-math.Round(code)) > 1e-9 ||
			math.Abs(phase-f.Protocol.At(w.Protocol.Times[i])) > math.Pi/256 {
			t.Fatalf("sample %d is %v", i, phase)
		}
	}
	for _, write := range []func(io.Writer) error{w.Write, w.WriteNPZ} {
		var file bytes.Buffer
		if err := write(&file); err != nil {
			t.Fatal(err)
		}
		got, err := Read(&file, "f")
		if err != nil || !reflect.DeepEqual(got.Problem.Settings(), f.Problem.Settings()) ||
			*got.Units != *f.Units ||
			!floats.Equal(got.Protocol.Phases, w.Protocol.Phases) ||
			!floats.EqualApprox(got.Protocol.Times, w.Protocol.Times, 1e-13) {
			t.Errorf("read back %+v, %v", got.Problem, err)
		}
	}
	if _, err := f.Sample(t.Context(), 1e10, 0); !input.Is(err) {
		t.Errorf("nine million samples: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	w, _ := plainFile(f).Sample(f.Context(), 3e3, 0)
	for _, write := range []func(io.Writer) error{w.File.Write, w.Write, w.WriteNPZ} {
		var file bytes.Buffer
		if err := write(&file); err != nil {
			f.Fatal(err)
		}
		f.Add(file.Bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := Read(bytes.NewReader(data), "f")
		if err == nil {
			if _, err := got.Protocol.Check(); err != nil {
				t.Fatal(err)
			}
		} else if !input.Is(err) {
			t.Fatal(err)
		}
	})
}
