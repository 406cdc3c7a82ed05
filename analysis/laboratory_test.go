package analysis

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
)

func rubidium(t testing.TB) *protocol.Units { return must(protocol.ParseUnits("Rb87", "1064nm"))(t) }

// exported returns the export of f, and the score of its file as it is read back.
func exported(t testing.TB, f protocol.File, rate float64, bits int) (*Export, *task.Result) {
	f.Units = rubidium(t)
	w := must(f.Sample(t.Context(), rate, bits))(t)
	e := must(must(Summarize(t.Context(), f))(t).Export(t.Context(), w))(t)
	var file bytes.Buffer
	if err := w.Write(&file); err != nil {
		t.Fatal(err)
	}
	back := must(protocol.Read(&file, "f"))(t)
	return e, must(task.Score(t.Context(), back.Protocol, back.Problem))(t)
}

func TestTheExportedPulseIsScoredAgain(t *testing.T) {
	for _, c := range []struct {
		rate  float64
		bits  int
		keeps bool
	}{{10e6, 0, true}, {10e6, 14, true}, {2e5, 0, false}, {1e6, 2, false}} {
		e, back := exported(t, searched(t, 0), c.rate, c.bits)
		within(t, "the printed figure", e.Waveform.Value(), back.Value(), 1e-6)
		kept := back.Value()/53.7944 > 0.99
		if kept != c.keeps || kept == strings.Contains(fmt.Sprint(e.Warnings), "sampling and rounding") {
			t.Errorf("%+v: %v, with the warnings %q", c, back.Value(), e.Warnings)
		}
	}
}

func TestExportWarnsOfPoorPopulations(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	e, _ := exported(t, searched(t, 0.1), 1e6, 0)
	if len(e.Protocol.Readings) != 3 || !strings.Contains(fmt.Sprint(e.Warnings), "populations alone") {
		t.Errorf("%+v, with the warnings %q", e.Protocol.Readings, e.Warnings)
	}
}

func TestSensitivityInSIUnits(t *testing.T) {
	f := searched(t, 0)
	s := must(Summarize(t.Context(), f))(t)
	got := must(s.In(rubidium(t), 1e6, 4))(t)
	sensitivities := got.JSON()["sensitivity_rad_s_per_sqrt_hz"].(map[string]float64)
	// 2π × 2027.8 Hz × √(4 s) / (6400 × √(10⁶ × 53.7944))
	within(t, "the sensitivity", sensitivities["order populations"], 5.4286e-4, 1e-3)
	within(t, "the duration", got.Seconds(), 2.4527e-3, 1e-4)
	if _, err := s.In(rubidium(t), 1e6, 1e-3); !input.Is(err) {
		t.Errorf("a cycle shorter than the protocol: %v", err)
	}
}

func TestBeltCheck(t *testing.T) {
	check := func(b belt.Belt) *BeltCheck { return must(CheckBelt(t.Context(), searched(t, 0).Problem, b))(t) }
	plain := check(belt.Belt{Kind: belt.Plain})
	within(t, "the bound", plain.Bound, 58.92, 1e-4)
	if !strings.Contains(plain.Warning(), "plain belt is not adiabatic at depth 10: it loses 25.0%") {
		t.Errorf("the plain belt's warning is %q", plain.Warning())
	}
	if check(belt.Belt{}).Warning() != "" || check(belt.Belt{Kind: belt.Plain, Depth: 60}).Warning() != "" {
		t.Error("a belt that keeps its atoms deserves no warning")
	}
}

func BenchmarkExport(b *testing.B) {
	for _, rate := range []float64{10e6, 100e6} {
		b.Run(fmt.Sprint(rate), func(b *testing.B) {
			for b.Loop() {
				exported(b, searched(b, 0), rate, 0)
			}
		})
	}
}
