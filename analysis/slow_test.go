//go:build slow

package analysis

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
)

func TestLeanGridsStayConverged(t *testing.T) {
	for _, readout := range []string{lattice.Momentum, lattice.Orders} {
		full := searchedSubject(t, 0.1)
		full.Physics.Readout = readout
		lean := full.lean()
		for name, change := range map[string]func(s *subject){
			"deeper":   func(s *subject) { s.Physics.Depth = 12 },
			"rotating": func(s *subject) { s.Physics.Omega = 4e-4 },
			"filtered": func(s *subject) { s.Protocol = lowPassed(s.Protocol, 20) },
		} {
			s := lean
			change(&s)
			within(t, readout+", "+name, must(s.fisher())(t), must(s.converged())(t), 0.005)
		}
		full.Physics.SigmaP = 0.2
		within(t, readout+", wider", must(lean.fisherAtWidth(0.2))(t), must(full.converged())(t), 0.005)
	}
}

func TestEstimateFromPixels(t *testing.T) {
	for resolution, kept := range map[float64]float64{0: 0.91, 0.02: 0.99} {
		f := searched(t, 0.1)
		f.Physics.Resolution = resolution
		truth := f.Physics
		truth.Omega = 5e-6
		e := estimateFrom(t, f, truth, 1e7, metrology.Interval{Low: -1e-5, High: 2e-5})
		within(t, "the information in pixels", e.Fisher, kept*must(lattice.Score(f.Protocol, truth))(t).Fisher, 0.03)
		if math.Abs(e.Omega-truth.Omega) > 3.5*e.Deviation || len(e.Warnings) > 0 {
			t.Errorf("resolution %v: %v ± %v, with the warnings %q", resolution, e.Omega, e.Deviation, e.Warnings)
		}
	}
}

func TestRecordsSurviveExport(t *testing.T) {
	paths := must(filepath.Glob("../benchmarks/records/*.csv"))(t)
	if len(paths) == 0 {
		t.Fatal("there are no records")
	}
	for _, path := range paths {
		f := load(t, path)
		f.Physics = f.Physics.Nominal()
		e, back := exported(t, f, 10e6, 0)
		for _, r := range e.Readings {
			if r.Chosen {
				t.Logf("%s: %+.3f%%", filepath.Base(path), 100*(back.Fisher/r.Fisher-1))
				within(t, path, back.Fisher, r.Fisher, 0.01)
			}
		}
	}
}
