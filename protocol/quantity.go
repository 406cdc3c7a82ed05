package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/si"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

// Gravity is the standard g, in m/s².
const Gravity = 9.80665

// An SIUnit is a quantity's unit in a laboratory.
type SIUnit struct {
	Name   string
	Key    string  // as it ends a key in JSON
	Factor float64 // the recoil unit, in this one
}

// dimensions returns, for each value of a setting's tag si, the units that it may have. It is shown in the first.
func (u *Units) dimensions() map[string][]SIUnit {
	hertz, radians := SIUnit{"Hz", "hz", u.RecoilHertz()}, SIUnit{"rad/s", "rad_s", u.Recoil()}
	acceleration := SIUnit{"m/s²", "m_s2", u.Acceleration()}
	return map[string][]SIUnit{
		"time":         {{"s", "s", 1 / u.Recoil()}},
		"length":       {{"m", "m", 1 / u.Wavenumber()}},
		"speed":        {{"m/s", "m_s", u.Recoil() / u.Wavenumber()}},
		"acceleration": {acceleration},
		"tilt":         {acceleration, {"rad", "rad", u.Acceleration() / Gravity}}, // of a small angle
		"frequency":    {hertz, radians},                                           // ω/2π, or ω
		"rotation":     {radians},
		"energy":       {hertz}, // E/h
	}
}

// Of returns the unit of a parameter.
func (u *Units) Of(p lattice.Parameter) SIUnit { return u.dimensions()[p.Quantity().Dimension][0] }

var plainSquares = strings.NewReplacer("²", "2", "^2", "2")

// ParseQuantity returns a value in recoil units. A bare number is in those already. One with a unit, such as 10ms or
// 0.5rad/s, needs units that are not nil. The dimension is as in a setting's tag si. Errors call the quantity what.
func ParseQuantity(what, text, dimension string, units *Units) (float64, error) {
	if x, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
		return x, nil
	}
	dimensions := cmp.Or(units, &Units{}).dimensions()
	if dimensions[dimension] == nil {
		return 0, fmt.Errorf("%s has the tag si:%q, which is none of %s",
			what, dimension, strings.Join(slices.Sorted(maps.Keys(dimensions)), ", "))
	}
	var names []string
	for _, unit := range dimensions[dimension] {
		name := plainSquares.Replace(unit.Name)
		names = append(names, name)
		x, err := si.Parse(what, plainSquares.Replace(text), name, -math.MaxFloat64, math.MaxFloat64)
		if err != nil {
			continue
		}
		if units == nil {
			return 0, input.Errorf("%s: a value in %s needs --atom and --wavelength, or an apparatus that has them",
				what, unit.Name)
		}
		return report.Round(x/unit.Factor, 7), nil // as precise as the masses, and fit to print
	}
	if strings.Contains(text, ",") {
		return 0, input.Errorf("%s: %q is not one number: write a decimal point, and no thousands separator",
			what, text)
	}
	return 0, input.Errorf("%s: %q is neither a number in recoil units nor one in %s, with or without a prefix",
		what, text, strings.Join(names, " or "))
}

// InRecoilUnits returns env.* values, with a bare number in the place of each that has a unit. The tags of the
// settings struct s give the dimensions.
func InRecoilUnits(s any, values settings.Values, units *Units) (settings.Values, error) {
	values = values.With("", nil)
	for _, field := range settings.Fields(s) {
		text, isText := values[field.Key].(string)
		if _, notBare := strconv.ParseFloat(text, 64); !isText || notBare == nil || field.Dimension == "" {
			continue
		}
		x, err := ParseQuantity("env."+field.Key, text, field.Dimension, units)
		if err != nil {
			return nil, err
		}
		if values[field.Key], err = field.Convert(x); err != nil {
			return nil, input.Errorf("env.%s: %s in recoil units: %w", field.Key, text, err)
		}
	}
	return values, nil
}
