package tune

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

// A Dimension is the range over which one setting is searched.
type Dimension struct {
	Key       string
	Low, High float64  // both included
	Log       bool     // uniform in the logarithm
	Whole     bool     // whole numbers only
	Choices   []string // in place of a range, as typed after --set
}

var kinds = []string{"linear", "log", "int", "choice"}

// newDimension checks a range, of one of the kinds, against the setting that it is for.
func newDimension(key string, field settings.Field, kind string, items []string) (Dimension, error) {
	d := Dimension{Key: key, Log: kind == "log"}
	switch {
	case !slices.Contains(kinds, kind):
		return d, input.Unknown("kind of range", kind, kinds)
	case kind == "choice":
		return d, d.setChoices(field, items)
	case len(items) != 2:
		return d, fmt.Errorf("a range has two bounds, not %d", len(items))
	}
	var bounds [2]float64
	for i, item := range items {
		value, err := field.Convert(item)
		if err != nil {
			return d, err
		}
		switch number := reflect.ValueOf(value); {
		case number.CanInt():
			bounds[i], d.Whole = float64(number.Int()), true
		case number.CanFloat():
			bounds[i], d.Whole = number.Float(), kind == "int"
		default:
			return d, errors.New("only a number has a range: give a choice")
		}
	}
	d.Low, d.High = bounds[0], bounds[1]
	switch {
	case d.Low > d.High:
		return d, fmt.Errorf("the bounds %v and %v are reversed", d.Low, d.High)
	case d.Log && d.Low <= 0:
		return d, errors.New("a logarithmic range must lie above zero")
	case d.Whole && (d.Low != math.Trunc(d.Low) || d.High != math.Trunc(d.High)):
		return d, errors.New("the bounds of an int range are whole numbers")
	case math.IsInf(d.High-d.Low, 0):
		return d, errors.New("the range is too wide")
	}
	return d, nil
}

func (d *Dimension) setChoices(field settings.Field, items []string) error {
	for _, item := range items {
		value, err := field.Convert(item)
		if err != nil {
			return err
		}
		choice := settings.Text(value)
		if reflect.ValueOf(value).Kind() == reflect.Slice && slices.Contains(d.Choices, choice) {
			return fmt.Errorf("the list [%s] is there twice: each choice is a list, as in [[64, 64], [128]]", choice)
		}
		d.Choices = append(d.Choices, choice)
	}
	if len(d.Choices) == 0 {
		return errors.New("there is nothing to choose from")
	}
	return nil
}

// at returns the value at a position from 0 to 1. Samplers know only positions.
func (d Dimension) at(position float64) string {
	if d.Choices != nil {
		return d.Choices[min(int(position*float64(len(d.Choices))), len(d.Choices)-1)]
	}
	if d.Whole {
		return whole(max(d.Low, min(d.High, math.Floor(d.between(d.Low, d.High+1, position)))))
	}
	// A table is easier to read with no more digits than the search can tell apart.
	const resolution = 1e-3
	exact := max(d.Low, min(d.High, d.between(d.Low, d.High, position)))
	low := max(d.Low, d.between(d.Low, d.High, position-resolution))
	high := min(d.High, d.between(d.Low, d.High, position+resolution))
	for digits := 1; ; digits++ {
		x := report.Round(exact, digits)
		if x == exact || low <= x && x <= high {
			return fmt.Sprint(x)
		}
	}
}

func whole(x float64) string { return strconv.FormatFloat(x, 'f', 0, 64) }

func (d Dimension) between(low, high, position float64) float64 {
	if d.Log {
		return math.Exp(math.Log(low) + position*(math.Log(high)-math.Log(low)))
	}
	return low + position*(high-low)
}

// String describes the range.
func (d Dimension) String() string {
	switch {
	case d.Choices != nil:
		return strings.Join(d.Choices, " | ")
	case d.Log:
		return fmt.Sprintf("%v to %v, logarithmic", d.Low, d.High)
	}
	return fmt.Sprintf("%v to %v", d.Low, d.High)
}
