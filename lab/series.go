package lab

import (
	"io"

	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
)

// An AllanPoint is the Allan deviation of the means of so many shots.
type AllanPoint struct {
	Shots     int     `json:"shots"`
	Seconds   float64 `json:"seconds,omitempty"`
	Deviation float64 `json:"deviation"`
}

// Cycle is the time from one shot to the next, in seconds, or 0 if that is not known. The units may be nil.
func Cycle(units *protocol.Units) float64 {
	if units == nil {
		return 0
	}
	return units.Cycle
}

// Allan returns the overlapping Allan deviation at 1, 2, 4, … shots, up to a quarter of them. It closes up any gaps.
func (e *Estimate) Allan(cycle float64) []AllanPoint {
	values := e.column(func(s ShotEstimate) float64 { return s.Fitted[0].Value })
	points := []AllanPoint{}
	for m := 1; 4*m <= len(values); m *= 2 {
		points = append(points, AllanPoint{m, float64(m) * cycle, metrology.OverlappingAllan(values, m)})
	}
	return points
}

// series returns a row for each shot, and the names of the columns.
func (e *Estimate) series(units *protocol.Units) (names []string, rows [][]any) {
	for _, shot := range e.Shots {
		names = []string{"file", "shot"}
		row := []any{shot.File, shot.Name}
		add := func(name string, value float64) { names, row = append(names, name), append(row, value) }
		if cycle := Cycle(units); cycle > 0 {
			add("time_s", shot.Cycle*cycle)
		}
		own := shot.Fitted[0]
		add(own.Key, own.Value)
		add("standard_deviation", own.Deviation)
		if units != nil {
			unit := units.Of(own.Parameter)
			add(own.Key+"_"+unit.Key, own.Value*unit.Factor)
			add("standard_deviation_"+unit.Key, own.Deviation*unit.Factor)
		}
		for _, nuisance := range shot.Fitted[1:] {
			add(nuisance.Key, nuisance.Value)
			add(nuisance.Key+"_standard_deviation", nuisance.Deviation)
		}
		add("fit_chance", shot.FitChance)
		rows = append(rows, row)
	}
	return names, rows
}

// WriteSeries saves each shot's values as CSV: in SI units too, if units is not nil.
func (e *Estimate) WriteSeries(w io.Writer, units *protocol.Units) error {
	out := table.NewWriter(w)
	names, rows := e.series(units)
	header := make([]any, len(names))
	for i, name := range names {
		header[i] = name
	}
	if e.Simulated {
		out.Note("simulated", true)
	}
	out.Row(header...)
	for _, row := range rows {
		out.Row(row...)
	}
	return out.Flush()
}

// JSON returns the estimate as commands print it: in SI units too, if units is not nil.
func (e *Estimate) JSON(units *protocol.Units) map[string]any {
	key := e.Sensor.Parameter.Quantity().Key
	series := map[string][]any{}
	names, rows := e.series(units)
	for _, row := range rows {
		for i, name := range names {
			series[name] = append(series[name], row[i])
		}
	}
	object := map[string]any{
		key: e.Value, "standard_deviation": e.Deviation, "credible_interval": e.Interval, "peaks": e.Peaks,
		"prior": e.Prior, "atoms": e.Atoms, "fisher": e.Fisher, "fit_chance": e.FitChance, "fits": e.Fits,
		"warnings": e.Warnings, "simulated": e.Simulated, "shots": len(e.Shots), "series": series,
		"left_out": append([]string{}, e.LeftOut...), "fitted": byKey(e.Nuisances), "allan": e.Allan(Cycle(units)),
	}
	if len(e.Shots) > 1 {
		object["scatter"] = e.Scatter
	}
	if e.Zero != nil {
		object["reference"] = Fitted{Value: e.Zero.Value, Deviation: e.Zero.Deviation, Scatter: e.Zero.Scatter}
	}
	if units != nil {
		unit := units.Of(e.Sensor.Parameter)
		object["laboratory"] = map[string]any{
			key + "_" + unit.Key:             e.Value * unit.Factor,
			"standard_deviation_" + unit.Key: e.Deviation * unit.Factor,
			"credible_interval_" + unit.Key: metrology.Interval{
				Low: e.Interval.Low * unit.Factor, High: e.Interval.High * unit.Factor,
			},
		}
	}
	return object
}

func byKey(all []Fitted) map[string]Fitted {
	keyed := map[string]Fitted{}
	for _, f := range all {
		keyed[f.Key] = f
	}
	return keyed
}
