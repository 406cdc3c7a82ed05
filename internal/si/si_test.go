package si

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/property"
)

func TestParse(t *testing.T) {
	for _, text := range []string{"1064nm", " 1064 nm", "1.064um", "1.064µm", "1.064e-6m", "1.064e-6"} {
		if x, err := Parse("wavelength", text, "m", 1e-8, 1e-3); err != nil || math.Abs(x-1.064e-6) > 1e-20 {
			t.Errorf("%q: %v, %v", text, x, err)
		}
	}
	for _, text := range []string{"", "10mHz", "10M", "10xHz", "NaN", "-1MHz", "1,000kHz", "1e999Hz", "10"} {
		if x, err := Parse("rate", text, "Hz", 1e3, 1e10); !input.Is(err) {
			t.Errorf("%q: %v, %v", text, x, err)
		}
	}
}

func TestFormatCanBeParsed(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		x := math.Pow(10, rapid.Float64Range(-15, 15).Draw(t, "power"))
		if got, err := Parse("x", Format(x, "s"), "s", 0, math.Inf(1)); err != nil || math.Abs(got/x-1) > 1e-4 {
			t.Fatalf("%q: %v, %v", Format(x, "s"), got, err)
		}
	})
}
