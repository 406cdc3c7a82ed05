package lab

import (
	"math"
	"testing"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/task"
)

func TestARoundedWaveformIsSimulatedByItsCorners(t *testing.T) {
	const rows, bit = 20_000, 2 * math.Pi / (1 << 14)
	f := quick(t, nil)
	var waveform lattice.Protocol
	for i := range rows + 1 {
		time := f.Protocol.Duration() * float64(i) / rows
		waveform.Times = append(waveform.Times, time)
		waveform.Phases = append(waveform.Phases, bit*math.Round(f.Protocol.At(time)/bit))
	}
	e := must(task.NewExperiment(t.Context(), waveform, f.Problem))(t)
	e = must(economical(t.Context(), e, Bins(e), 4e6))(t)
	if len(e.Protocol.Times) > rows/10 {
		t.Errorf("%d rows are kept", len(e.Protocol.Times))
	}
}
