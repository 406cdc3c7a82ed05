package report

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// A span is the range of some finite values.
type span struct {
	low, high    float64
	positiveOnly bool
}

func emptySpan() span { return span{low: math.Inf(1), high: math.Inf(-1)} }

func (s *span) add(values ...float64) {
	for _, v := range values {
		if math.Abs(v) < 1e300 && (v > 1e-300 || !s.positiveOnly) {
			s.low, s.high = min(s.low, v), max(s.high, v)
		}
	}
}

// widened returns the range, made wide enough to divide.
func (s span) widened() (low, high float64) {
	switch size := max(math.Abs(s.low), math.Abs(s.high)); {
	case s.low > s.high && s.positiveOnly:
		return 1, 10
	case s.low > s.high || size < 1e-300:
		return 0, 1
	case s.high-s.low < 1e-9*size:
		return s.low - size/2, s.high + size/2
	}
	return s.low, s.high
}

// limits returns the range to show for the data, with a margin as a share of it.
func (a Axis) limits(data span, margin float64) (low, high float64) {
	if a.Min < a.Max && finite(a.Max-a.Min) && (a.Min > 0 || !a.Log) {
		data.low, data.high, margin = a.Min, a.Max, 0
	} else if a.Names != nil && !a.Log {
		return -0.5, float64(len(a.Names)) - 0.5
	}
	low, high = data.widened()
	if a.Log {
		factor := min(math.Pow(high/low, margin), 10)
		return low / factor, high * factor
	}
	margin *= high - low
	if low == 0 {
		return 0, high + margin
	}
	return low - margin, high + margin
}

func (a Axis) configure(axis *plot.Axis, low, high float64) {
	axis.Min, axis.Max, axis.Padding = low, high, 0
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = sans(labelSize), ink
	axis.Label.Padding = 3
	axis.Tick.Label.Font, axis.Tick.Label.Color = sans(tickSize), faintInk
	axis.Color, axis.Tick.Color, axis.Tick.Length = faintInk, faintInk, 3
	switch {
	case a.Log:
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, logTicks(low, high)
	case a.Names != nil:
		ticks := make(plot.ConstantTicks, len(a.Names))
		for i, name := range a.Names {
			ticks[i] = plot.Tick{Value: float64(i), Label: name}
		}
		axis.Tick.Marker = ticks
	default:
		axis.Tick.Marker = linearTicks(low, high)
	}
}

// linearTicks are three to seven multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) (ticks plot.ConstantTicks) {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 7 {
			step *= factor
		}
	}
	size := max(math.Abs(low), math.Abs(high))
	for i := math.Ceil(low/step - 1e-9); i <= high/step+1e-9; i++ {
		label := tickLabel(i*step, size >= 1e6 || size < 2e-3)
		ticks = append(ticks, plot.Tick{Value: min(max(i*step, low), high), Label: label})
	}
	return ticks
}

func logTicks(low, high float64) (ticks plot.ConstantTicks) {
	decades := math.Log10(high) - math.Log10(low)
	if decades < 0.8 {
		return linearTicks(low, high)
	}
	multiples := []float64{1}
	if decades < 2.6 {
		multiples = []float64{1, 2, 5}
	}
	stride := math.Ceil(decades / 7)
	for power := stride * math.Floor(math.Log10(low)/stride); power <= math.Log10(high)+1e-9; power += stride {
		for _, multiple := range multiples {
			if v := multiple * math.Pow(10, power); v >= low*(1-1e-9) && v <= high*(1+1e-9) {
				label := tickLabel(v, v > 2e4 || v < 9e-4)
				ticks = append(ticks, plot.Tick{Value: min(max(v, low), high), Label: label})
			}
		}
	}
	return ticks
}

func tickLabel(v float64, exponent bool) string {
	v = Round(v, 12) // 3 × 0.1 is to read 0.3
	label := strconv.FormatFloat(v, 'f', -1, 64)
	switch {
	case v == 0:
		return "0"
	case exponent:
		label = shortExponent.Replace(strconv.FormatFloat(v, 'e', -1, 64))
	}
	return strings.ReplaceAll(label, "-", "−")
}
