package analysis

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
)

func rubidium(t testing.TB) *lattice.Units { return must(lattice.ParseUnits("Rb87", "1064nm"))(t) }

// exported returns the export of f, and the score of its file as it is read back.
func exported(t testing.TB, f lattice.File, rate float64, bits int) (*Export, *lattice.Result) {
	f.Units = rubidium(t)
	e := must(must(Summarize(f.Protocol, f.Physics))(t).Export(must(f.Sample(rate, bits))(t)))(t)
	var file bytes.Buffer
	if err := e.Write(&file); err != nil {
		t.Fatal(err)
	}
	back := must(lattice.Read(&file, "f"))(t)
	return e, must(lattice.Score(back.Protocol, back.Physics))(t)
}

func TestTheExportedPulseIsScoredAgain(t *testing.T) {
	for _, c := range []struct {
		rate  float64
		bits  int
		keeps bool
	}{{10e6, 0, true}, {10e6, 14, true}, {2e5, 0, false}, {1e6, 2, false}} {
		e, back := exported(t, searched(t, 0), c.rate, c.bits)
		within(t, "the printed figure", e.Readings[0].Exported, back.Fisher, 1e-6)
		if kept := back.Fisher/53.7944 > 0.99; kept != c.keeps || kept == strings.Contains(fmt.Sprint(e.Warnings), "sampling and rounding") {
			t.Errorf("%+v: %v, with the warnings %q", c, back.Fisher, e.Warnings)
		}
	}
}

func TestExportWarnsOfPoorPopulations(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	if e, _ := exported(t, searched(t, 0.1), 1e6, 0); len(e.Readings) != 3 || !strings.Contains(fmt.Sprint(e.Warnings), "populations alone") {
		t.Errorf("%+v, with the warnings %q", e.Readings, e.Warnings)
	}
}

func TestSensitivityInSIUnits(t *testing.T) {
	f := searched(t, 0)
	s := must(Summarize(f.Protocol, f.Physics))(t)
	got := must(s.In(Laboratory{rubidium(t), 1e6, 4}))(t)
	// 2π × 2027.8 Hz × √(4 s) / (6400 × √(10⁶ × 53.7944))
	within(t, "the sensitivity", got.Sensitivity["order populations"], 5.4286e-4, 1e-3)
	within(t, "the duration", got.Duration, 2.4527e-3, 1e-4)
	if _, err := s.In(Laboratory{rubidium(t), 1e6, 1e-3}); !input.Is(err) {
		t.Errorf("a cycle shorter than the protocol: %v", err)
	}
}

func TestBeltCheck(t *testing.T) {
	ph := lattice.Paper()
	within(t, "the bound", CheckBelt(ph, 10).Bound, 58.92, 1e-4)
	if CheckBelt(ph, 10).Warning() != "" || CheckBelt(ph, 2).Warning() == "" || CheckBelt(ph, 0).Warning() == "" {
		t.Error("only a shallow belt deserves a warning")
	}
	if ph.BeltAcceleration = 20; CheckBelt(ph, 10).Warning() == "" {
		t.Error("a sudden belt deserves a warning")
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
