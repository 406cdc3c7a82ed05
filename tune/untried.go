package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// continuum is the number of values that stand for a range of real numbers: more than any study has trials.
const continuum = 1 << 20

// size is the number of different values.
func (d Dimension) size() int {
	switch {
	case d.Choices != nil:
		return len(d.distinctChoices())
	case d.Whole || d.Low == d.High:
		return int(min(d.High-d.Low+1, continuum))
	}
	return continuum
}

func (d Dimension) distinctChoices() []string {
	return slices.Compact(slices.Sorted(slices.Values(d.Choices)))
}

// value returns the i-th of the different values.
func (d Dimension) value(i int) string {
	switch {
	case d.Choices != nil:
		return d.distinctChoices()[i]
	case d.Whole:
		return whole(d.Low + float64(i))
	}
	return fmt.Sprint(max(d.Low, min(d.High, d.between(d.Low, d.High, float64(i)/continuum))))
}

// position undoes at. It reports whether the value is in the range.
func (d Dimension) position(value string) (float64, bool) {
	if d.Choices != nil {
		i := slices.Index(d.Choices, value)
		return (float64(i) + 0.5) / float64(len(d.Choices)), i >= 0
	}
	x, err := strconv.ParseFloat(value, 64)
	if err != nil || x < d.Low || x > d.High || d.Whole && x != math.Trunc(x) {
		return 0, false
	}
	low, high := d.Low, d.High
	if d.Whole {
		x, high = x+0.5, high+1
	}
	if d.Log {
		x, low, high = math.Log(x), math.Log(low), math.Log(high)
	}
	if low == high {
		return 0.5, true
	}
	return (x - low) / (high - low), true
}

// size is the number of different settings, which may pass any int.
func (s Space) size() float64 {
	size := 1.0
	for _, d := range s {
		size *= float64(d.size())
	}
	return size
}

// point undoes at. It is nil for settings outside the space.
func (s Space) point(params map[string]string) []float64 {
	point := make([]float64, len(s))
	for i, d := range s {
		position, inside := d.position(params[d.Key])
		if !inside {
			return nil
		}
		point[i] = position
	}
	return point
}

// tried is a set of settings.
type tried map[string]bool

func (t tried) add(params map[string]string)      { t[fmt.Sprintf("%q", params)] = true }
func (t tried) has(params map[string]string) bool { return t[fmt.Sprintf("%q", params)] }

// untried counts through the space from a random place, and returns the first settings that are new, or nil.
func (s Space) untried(tried tried, rng *rand.Rand) map[string]string {
	digits := make([]int, len(s))
	for i, d := range s {
		digits[i] = rng.IntN(d.size())
	}
	for range len(tried) + 1 {
		params := map[string]string{}
		for i, d := range s {
			params[d.Key] = d.value(digits[i])
		}
		if !tried.has(params) {
			return params
		}
		for i, d := range s {
			digits[i] = (digits[i] + 1) % d.size()
			if digits[i] != 0 {
				break
			}
		}
	}
	return nil
}
