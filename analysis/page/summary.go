package page

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/internal/si"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/twopath"
)

const missing = "-"

func number(x float64) string {
	if math.IsNaN(x) {
		return missing
	}
	return report.Number(x)
}

func times(ratio float64) string {
	if math.IsNaN(ratio) {
		return missing
	}
	return fmt.Sprint(report.Round(ratio, 3), "×")
}

// baseline is NaN if the reading has none.
func baseline(r analysis.Reading) float64 {
	if r.TwoPath == nil {
		return math.NaN()
	}
	return r.TwoPath.Value()
}

// label is the read-out, marked if it is the one in force among several.
func label(s *analysis.Summary, r analysis.Reading) string {
	switch {
	case !r.Own || len(s.Readings) == 1:
		return r.String()
	case s.Optimised:
		return r.String() + " (optimised)"
	}
	return r.String() + " (chosen)"
}

// Objective names a result's first figure, with its unit.
func Objective(r *task.Result) string {
	if unit := r.Figures[0].Unit; unit != "" {
		return r.Figures[0].Name + " in " + unit
	}
	return r.Figures[0].Name
}

// Summary returns a result's table: a sensor's by read-out, and any other task's by figure.
func Summary(s *analysis.Summary) report.Table {
	sensor := s.Sensor()
	if sensor == nil {
		t := report.Table{Header: []string{"figure", "value"}, Caption: conditions(s, "The task "+s.Name)}
		for _, figure := range s.Figures {
			t.Rows = append(t.Rows, []string{scale{unit: figure.Unit}.label(figure.Name), number(figure.Value)})
		}
		return t
	}
	t := report.Table{
		Header:  []string{"read-out", "Fisher", "two-path", "Fisher ratio", "sensitivity ratio", "sensitivity / Bragg"},
		Caption: conditions(s, Objective(s.Result)) + "\nQuantum bound " + number(s.Figure(task.QuantumFisher)),
	}
	for _, r := range s.Readings {
		t.Rows = append(t.Rows, []string{
			label(s, r), number(r.Fisher), number(baseline(r)), times(r.Ratio()), times(math.Sqrt(r.Ratio())),
			times(math.Sqrt(r.Fisher / sensor.Bragg)),
		})
	}
	columns := len(t.Header)
	if sensor.Bragg > 0 {
		t.Caption += fmt.Sprintf("; ideal Bragg interferometer %g", sensor.Bragg)
	} else {
		columns--
	}
	switch {
	case s.TwoPath != nil:
		t.Caption += fmt.Sprintf(". Two-path works at its best %s within a fringe.", sensor.Parameter.Quantity().Symbol)
	case errors.Is(s.NoTwoPath, twopath.ErrNoRoom):
		t.Caption += ". The two-path components do not fit this duration."
	default:
		t.Caption, columns = t.Caption+".", 2
	}
	t.Header = t.Header[:columns]
	for i := range t.Rows {
		t.Rows[i] = t.Rows[i][:columns]
	}
	return t
}

// conditions says what the figures are for.
func conditions(s *analysis.Summary, lead string) string {
	parts := []string{lead}
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(s.Control != "", "%s", s.Control)
	add(true, "depth %g; σ_p = %g", s.Depth, s.SigmaP)
	add(s.BeltSpeed > 0, "Ω₀ = %g", s.Omega)
	add(s.Acceleration != 0, "a₀ = %g", s.Acceleration)
	add(s.Bandwidth > 0, "bandwidth %.4g", s.Bandwidth)
	add(s.Trap != 0, "trap %.4g", s.Trap)
	add(s.MeanField != 0, "mean field %.4g", s.MeanField)
	add(s.OmegaRange > 0, "%s over Ω₀ ± %g", s.Over, s.OmegaRange)
	add(s.DepthError > 0, "%s over depths within ±%.4g%%", s.Over, 100*s.DepthError)
	if sensor := s.Sensor(); sensor != nil {
		for _, nuisance := range sensor.Nuisances {
			add(true, "%s unknown", nuisance.Quantity().Name)
		}
		noise := sensor.Readout.Noise
		add(noise > 0, "populations of %g atoms, counted to ±%.4g", sensor.Atoms, math.Sqrt(noise*sensor.Atoms))
	}
	return strings.Join(parts, "; ") + "."
}

// Headline returns the main figures and the summary's table, for the top of a page.
func Headline(s *analysis.Summary) []report.Block {
	own := s.Figures[0]
	var facts report.Facts
	for _, r := range s.Readings {
		fact := report.Fact{Label: label(s, r), Value: number(r.Fisher), Note: own.Unit}
		if r.TwoPath != nil {
			fact.Note += "; two-path " + number(baseline(r))
		}
		facts = append(facts, fact)
	}
	if facts == nil {
		facts = report.Facts{{Label: own.Name, Value: number(own.Value), Note: own.Unit}}
	}
	return []report.Block{facts, Summary(s)}
}

// Populations returns the rows of a table of the orders that hold atoms.
func Populations(s *analysis.Summary) [][]string {
	rows := [][]string{{"order"}, {"population"}}
	for i, p := range s.Wave.Populations() {
		if p >= 5e-4 {
			rows[0] = append(rows[0], fmt.Sprint(i-s.Wave.Reach))
			rows[1] = append(rows[1], fmt.Sprintf("%.4f", p))
		}
	}
	return rows
}

// Export sets the figures before and after sampling and rounding side by side.
func Export(e *analysis.Export) report.Table {
	s := e.Protocol
	t := report.Table{
		Header:  []string{"figure", "protocol", "exported", "change"},
		Caption: capital(Objective(s.Result)) + ", with the phase linear between samples.",
	}
	if sensor := s.Sensor(); sensor != nil && e.Waveform.WorkingPoint() != s.WorkingPoint() {
		t.Caption += fmt.Sprintf("\nThe protocol works at %[1]s₀ = %.7[2]g, and the waveform at %[1]s₀ = %.7[3]g.",
			sensor.Parameter.Quantity().Symbol, s.WorkingPoint(), e.Waveform.WorkingPoint())
	}
	row := func(name, key string) []string {
		before, after, change := s.Figure(key), e.Waveform.Figure(key), missing
		if before > 1e-9 {
			change = fmt.Sprintf("%+.2f%%", 100*(after/before-1))
		}
		return []string{name, number(before), number(after), change}
	}
	if s.Sensor() == nil {
		for _, figure := range s.Figures {
			t.Rows = append(t.Rows, row(figure.Name, figure.Key))
		}
		return t
	}
	t.Header = slices.Concat([]string{"read-out"}, t.Header[1:], []string{"two-path"})
	for _, r := range s.Readings {
		t.Rows = append(t.Rows, append(row(label(s, r), r.Key), number(baseline(r))))
	}
	return t
}

// Laboratory returns a sensor's sensitivity in SI units. For any other task the table has only its caption.
func Laboratory(l *analysis.Laboratory) report.Table {
	s, units := l.Summary, l.Units
	facts := fmt.Sprintf("%v: ω_r = 2π × %.5g Hz. The protocol lasts %s", units, units.RecoilHertz(),
		si.Format(l.Seconds(), "s"))
	if s.BeltSpeed > 0 {
		facts += ", the belt goes out " + si.Format(s.Belt(s.Duration).Farthest()/units.Wavenumber(), "m")
	}
	if s.Sensor() == nil {
		return report.Table{Caption: facts + "."}
	}
	q := sensedBy(s.Sensor(), units)
	t := report.Table{
		Header: []string{"read-out", q.label("one shot"), q.unit + "/√Hz", "two-path (" + q.unit + "/√Hz)", "for"},
		Caption: fmt.Sprintf("%s\n%s, and %s₀ = %s %s.",
			Sensitivity(l), facts, q.Symbol, q.text(s.WorkingPoint()), q.unit),
	}
	for _, r := range s.Readings {
		shot, own := l.Sensitivity(r.Fisher)
		_, other := l.Sensitivity(baseline(r))
		t.Rows = append(t.Rows, []string{label(s, r), number(shot), number(own), number(other), shots(l)})
	}
	return t
}

func shots(l *analysis.Laboratory) string {
	return fmt.Sprintf("%s atoms every %s", number(l.Atoms), si.Format(l.Cycle, "s"))
}

// Sensitivity states a sensor's under the read-out in force, on one line with all that it depends on.
func Sensitivity(l *analysis.Laboratory) string {
	symbol, unit := l.Summary.Sensor().Parameter.Quantity().Symbol, l.Unit().Name
	shot, perRootHertz := l.Sensitivity(l.Summary.Value())
	if math.IsNaN(shot) {
		return fmt.Sprintf("With %s, the read-out in force tells nothing about %s.", shots(l), symbol)
	}
	line := fmt.Sprintf("Sensitivity to %s, at best: %s %s/√Hz for %s. One shot resolves %s %[3]s",
		symbol, number(perRootHertz), unit, shots(l), number(shot))
	if reference, ok := l.Reference(); ok {
		line += fmt.Sprintf(", which is %s times %s (%s %s)",
			number(report.Round(shot/reference.Value, 3)), reference.Name, number(reference.Value), unit)
	}
	return line + "."
}
