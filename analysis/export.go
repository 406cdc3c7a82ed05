package analysis

import (
	"fmt"
	"math"

	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
)

// An Export is a waveform, scored again beside the protocol that it was made from.
type Export struct {
	*lattice.Waveform
	Readings []ExportReading
	Warnings []string
}

// An ExportReading is the Fisher information under one read-out, before and after sampling and rounding.
type ExportReading struct {
	Reading
	Exported float64
}

// Export scores the waveform that was sampled from the summary's protocol.
func (s *Summary) Export(w *lattice.Waveform) (*Export, error) {
	result, err := lattice.Score(w.Protocol, s.Physics)
	if err != nil {
		return nil, err
	}
	e := &Export{Waveform: w, Warnings: []string{}}
	for i, r := range readouts(s.Physics, result.Figures) {
		e.Readings = append(e.Readings, ExportReading{s.Readings[i], r.fisher})
	}
	if change := result.Fisher/s.Fisher - 1; math.Abs(change) > 0.01 && s.Fisher > 1e-9 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("sampling and rounding change the Fisher information by %+.1f%%: a higher sample rate or more bits would keep it", 100*change))
	}
	if baseline := e.Readings[len(e.Readings)-1].TwoPath; baseline != nil && result.Orders < 0.99*baseline.Orders {
		e.Warnings = append(e.Warnings, fmt.Sprintf("from the order populations alone, this waveform gives %s I_Sagnac, less than the two-path baseline's %s: "+
			"if populations are what you measure, use a protocol that is good on GyroLab-v0", report.Number(result.Orders), report.Number(baseline.Orders)))
	}
	return e, nil
}

// Table sets the figures before and after side by side.
func (e *Export) Table() report.Table {
	t := report.Table{
		Header:  []string{"read-out", "protocol", "exported", "change", "two-path"},
		Caption: "Fisher information in I_Sagnac, with the phase linear between samples.",
	}
	for _, r := range e.Readings {
		row := []string{r.Label, report.Number(r.Fisher), report.Number(r.Exported), "-", "-"}
		if r.Fisher > 1e-9 {
			row[3] = fmt.Sprintf("%+.2f%%", 100*(r.Exported/r.Fisher-1))
		}
		if r.TwoPath != nil {
			row[4] = report.Number(r.TwoPath.Fisher)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
