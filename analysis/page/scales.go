package page

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/task"
)

// A scale is a unit for an axis: recoil units, or a laboratory's.
type scale struct {
	unit   string
	factor float64 // from recoil units
}

var plain, percent = scale{factor: 1}, scale{"%", 100}

func (s scale) axis(quantity string) report.Axis { return report.Axis{Label: s.label(quantity)} }

func (s scale) label(quantity string) string {
	if s.unit == "" {
		return quantity
	}
	return quantity + " (" + s.unit + ")"
}

func (s scale) of(values []float64) []float64 {
	scaled := slices.Clone(values)
	floats.Scale(s.factor, scaled)
	return scaled
}

func (s scale) text(value float64) string { return report.Number(value * s.factor) }

type scales struct {
	time, length, frequency, tilt, momentum scale
	brief, slow                             scale // for an actuator's time, and a trap's frequency
}

func scalesFor(u *protocol.Units) scales {
	if u == nil {
		time, frequency := scale{"1/ω_r", 1}, scale{"ω_r", 1}
		return scales{time, scale{"1/k", 1}, frequency, scale{"ω_r²/k", 1}, scale{"ħk", 1}, time, frequency}
	}
	return scales{
		time: scale{"ms", 1e3 / u.Recoil()}, length: scale{"µm", 1e6 / u.Wavenumber()},
		frequency: scale{"kHz", u.RecoilHertz() / 1e3},
		tilt:      scale{"mrad of tilt", 1e3 * u.Acceleration() / protocol.Gravity},
		momentum:  scale{"µm/s", 2e6 * u.Recoil() / u.Wavenumber()},
		brief:     scale{"µs", 1e6 / u.Recoil()},
		slow:      scale{"Hz", u.RecoilHertz()},
	}
}

// A sensed quantity is a sensor's parameter, with the unit that it is shown in.
type sensed struct {
	lattice.Quantity
	scale
}

func sensedBy(sensor *task.Sensor, units *protocol.Units) sensed {
	q := sensor.Parameter.Quantity()
	if units == nil {
		return sensed{q, scale{q.Unit, 1}}
	}
	unit := units.Of(sensor.Parameter)
	return sensed{q, scale{unit.Name, unit.Factor}}
}

func (s sensed) ownAxis() report.Axis { return s.axis(s.Name + " " + s.Symbol) }

// objectiveAxis is that of a result's first figure.
func objectiveAxis(r *task.Result) report.Axis {
	return scale{unit: r.Figures[0].Unit}.axis(r.Figures[0].Name)
}

func logarithmic(a report.Axis) report.Axis {
	a.Log = true
	return a
}

func series(name string, c analysis.Curve, x, y scale) report.Series {
	return report.Series{Name: name, X: x.of(c.X), Y: y.of(c.Y)}
}

func highest(all []report.Series) (most float64) {
	for _, s := range all {
		most = max(most, slices.Max(s.Y))
	}
	return most
}

// heat lays out columns of values, one for each x.
func heat(label string, x, y []float64, columns [][]float64) *report.Heat {
	h := &report.Heat{
		Label: label, Rows: len(y), Cols: len(x), Values: make([]float64, len(x)*len(y)),
		X0: x[0], X1: x[len(x)-1], Y0: y[0], Y1: y[len(y)-1],
	}
	for col, column := range columns {
		for row, value := range column {
			h.Values[row*h.Cols+col] = value
		}
	}
	return h
}

func capital(text string) string {
	for _, first := range text {
		return strings.ToUpper(string(first)) + text[len(string(first)):]
	}
	return ""
}
