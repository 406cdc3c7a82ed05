package benchmarks

import (
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/report"
)

// Standings are the result of a comparison: a row for each contestant, in their order.
type Standings struct {
	Rows []Row
}

// A Row sums up one contestant's runs.
type Row struct {
	Contestant
	Observation, Reward string // "" where the environment has no such setting
	Records             []Record
	Rank                int // within its group, from 1, by Best; 0 if it has none

	Best, Final    Figure // of the best episode, and of the final policy without exploration
	Steps, Seconds float64
	Diverged       int
	// Readings has the interquartile mean of a gyroscope's best protocols under each read-out.
	Readings []Reading
}

// A Figure is an interquartile mean over seeds, with its 95% interval. What there are too few runs for is NaN.
type Figure struct {
	Mean float64
	metrology.Interval
}

func newFigure(values []float64) Figure {
	return Figure{metrology.InterquartileMean(values), metrology.InterquartileInterval(values, level)}
}

// within cuts the interval to the values that are possible. The true one is among those, so it is covered as often.
func (f Figure) within(possible metrology.Interval) Figure {
	f.Low = max(f.Low, min(possible.Low, f.Mean)) // the mean itself may be outside by rounding
	f.High = min(f.High, max(possible.High, f.Mean))
	return f
}

// addTo makes the figure a point of a series.
func (f Figure) addTo(series *report.Series, x float64) {
	series.X, series.Y = append(series.X, x), append(series.Y, f.Mean)
	series.Low, series.High = append(series.Low, f.Low), append(series.High, f.High)
}

// TwoPath is the baseline's Fisher information under the optimised read-out, or NaN if there is none.
func (r Row) TwoPath() float64 {
	if i := slices.IndexFunc(r.Readings, func(r Reading) bool { return r.Chosen && r.TwoPath > 1e-9 }); i >= 0 {
		return r.Readings[i].TwoPath
	}
	return math.NaN()
}

// fixed is the best fixed protocol's score where episodes draw their conditions, or NaN if there is none.
func (r Row) fixed() float64 {
	if i := slices.IndexFunc(r.Records, func(r Record) bool { return r.Fixed > 0 }); i >= 0 {
		return r.Records[i].Fixed
	}
	return math.NaN()
}

// chance reports whether every row's episodes draw their conditions.
func (s *Standings) chance() bool {
	return !slices.ContainsFunc(s.Rows, func(row Row) bool { return !row.Records[0].Chance })
}

func newStandings(contestants []Contestant, records []Record) *Standings {
	s := &Standings{}
	seeds := len(records) / len(contestants)
	for i, c := range contestants {
		s.Rows = append(s.Rows, newRow(c, records[i*seeds:][:seeds]))
	}
	for i, row := range s.Rows {
		s.Rows[i].Rank = rank(row, s.Rows)
	}
	return s
}

func newRow(c Contestant, records []Record) Row {
	row := Row{
		Contestant: c, Observation: c.setting("observation"), Reward: c.setting("reward"), Records: records,
	}
	var best, final []float64
	readings := map[string][]float64{}
	for _, r := range records {
		row.Steps += float64(r.Steps)
		row.Seconds += r.Seconds
		if r.Best != nil {
			best = append(best, *r.Best)
		}
		if r.Final != nil {
			final = append(final, *r.Final)
		}
		for _, reading := range r.Readings {
			if readings[reading.Readout] == nil {
				row.Readings = append(row.Readings, reading)
			}
			readings[reading.Readout] = append(readings[reading.Readout], reading.Fisher)
		}
	}
	for i, reading := range row.Readings {
		row.Readings[i].Fisher = metrology.InterquartileMean(readings[reading.Readout])
	}
	row.Steps, row.Seconds = row.Steps/float64(len(records)), row.Seconds/float64(len(records))
	row.Best, row.Final = newFigure(best).within(c.possible), newFigure(final).within(c.possible)
	row.Diverged = len(records) - len(final)
	return row
}
