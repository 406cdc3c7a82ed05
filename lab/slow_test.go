//go:build slow

package lab

import (
	"math"
	"testing"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

func TestEstimateFromPixels(t *testing.T) {
	for resolution, kept := range map[float64]float64{0: 0.91, 0.02: 0.99} {
		f := searched(t, 0.1)
		f.Problem = must(f.Problem.With(settings.Values{"resolution": resolution}))(t)
		truth := f.Problem.At(5e-6)
		e := estimateFrom(t, f, truth, 1e7, metrology.Interval{Low: -1e-5, High: 2e-5})
		fisher := must(task.Score(t.Context(), f.Protocol, truth))(t).Value()
		within(t, "the information in pixels", e.Fisher, kept*fisher, 0.03)
		if math.Abs(e.Value-truth.Omega) > 3.5*e.Deviation || len(e.Warnings) > 0 {
			t.Errorf("resolution %v: %v ± %v, with the warnings %q", resolution, e.Value, e.Deviation, e.Warnings)
		}
	}
}
