// Package si reads and writes quantities with a prefixed unit, such as 1064nm or 10MHz.
package si

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
)

var powers = map[string]int{
	"p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "": 0, "k": 3, "K": 3, "M": 6, "G": 9,
}

var quantity = regexp.MustCompile(`^\s*([-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)\s*(.*?)\s*$`)

// Parse returns the text's value in the unit, which must lie in [low, high]. A bare number is in the unit itself.
// Errors call the quantity what.
func Parse(what, text, unit string, low, high float64) (float64, error) {
	if parts := quantity.FindStringSubmatch(text); parts != nil {
		prefix, hasUnit := parts[2], parts[2] == ""
		if cut := len(prefix) - len(unit); cut >= 0 && strings.EqualFold(prefix[cut:], unit) {
			prefix, hasUnit = prefix[:cut], true
		}
		power, known := powers[prefix]
		x, err := strconv.ParseFloat(parts[1], 64)
		x = scale(x, power)
		if hasUnit && known && err == nil && x >= low && x <= high {
			return x, nil
		}
	}
	return 0, input.Errorf("%s: %q is not a number with a unit between %s and %s",
		what, text, Format(low, unit), Format(high, unit))
}

// scale divides for a negative power, since only a positive power of ten is exact.
func scale(x float64, power int) float64 {
	if power < 0 {
		return x / math.Pow10(-power)
	}
	return x * math.Pow10(power)
}

// Format writes x with a prefix and five significant digits.
func Format(x float64, unit string) string {
	step := 0
	if size := math.Abs(x); size > 0 && !math.IsInf(x, 0) {
		step = int(min(max(math.Floor(math.Log10(size)/3+1e-9), -4), 3))
	}
	prefixes := []string{"p", "n", "µ", "m", "", "k", "M", "G"}
	return strconv.FormatFloat(scale(x, -3*step), 'g', 5, 64) + " " + prefixes[step+4] + unit
}
