//go:build slow

package analysis

import (
	"path/filepath"
	"testing"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

func TestCoarsenedGridsStayConverged(t *testing.T) {
	for _, readout := range []lattice.Readout{{}, {Orders: true}} {
		full := searchedExperiment(t, 0.1)
		full.Problem = full.Under(readout)
		coarse := must(full.Coarsened(t.Context()))(t)
		for name, change := range map[string]func(e *task.Experiment){
			"deeper":   func(e *task.Experiment) { e.Depth = 12 },
			"rotating": func(e *task.Experiment) { e.Omega = 4e-4 },
			"filtered": func(e *task.Experiment) { e.Bandwidth = 20 },
		} {
			e := coarse
			change(&e)
			got, want := must(e.Value(t.Context()))(t), must(e.Converged(t.Context()))(t)
			within(t, readout.String()+", "+name, got, want, 0.005)
		}
		full.SigmaP = 0.2
		got, want := must(atWidth(t.Context(), coarse, 0.2))(t), must(full.Converged(t.Context()))(t)
		within(t, readout.String()+", wider", got, want, 0.005)
	}
}

func TestRecordsSurviveExport(t *testing.T) {
	paths := must(filepath.Glob("../benchmarks/records/*.csv"))(t)
	if len(paths) == 0 {
		t.Fatal("there are no records")
	}
	for _, path := range paths {
		f := load(t, path)
		f.Problem = f.Problem.Nominal()
		e, back := exported(t, f, 10e6, 0)
		t.Logf("%s: %+.3f%%", filepath.Base(path), 100*(back.Value()/e.Protocol.Value()-1))
		within(t, path, back.Value(), e.Protocol.Value(), 0.01)
	}
}
