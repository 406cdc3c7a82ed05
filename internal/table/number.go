package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var respell = strings.NewReplacer(",", ".", "−", "-", "–", "-")

// Respell gives a number a decimal point for a comma, and a plain minus for a typographic one.
func Respell(number string) string { return respell.Replace(number) }

func parse(cell string) (float64, bool) {
	if strings.ContainsFunc(cell, func(r rune) bool { return r == ',' || r > unicode.MaxASCII }) {
		cell = Respell(cell)
	}
	x, err := strconv.ParseFloat(cell, 64)
	return x, err == nil
}

// thousands matches a number whose mark could separate thousands as well as decimals.
var thousands = regexp.MustCompile(`^[-+−–]?[1-9][0-9]{0,2}([.,][0-9]{3})+$`)

// numbers parses a table's cells, and keeps the evidence of what its points and commas mean.
type numbers struct {
	separator    rune
	point, comma markUse
}

type markUse struct {
	cell    string // the first that has the mark
	line    int
	decimal bool // some cell can only be read with it as the decimal mark
}

func (u *markUse) see(cell string, line int) {
	if u.cell == "" {
		u.cell, u.line = cell, line
	}
	u.decimal = u.decimal || !thousands.MatchString(cell)
}

func (n *numbers) parse(cell string, line int) (float64, error) {
	x, ok := parse(cell)
	switch {
	case cell == "":
		return 0, errors.New("the cell is empty")
	case !ok && thousands.MatchString(cell):
		return 0, fmt.Errorf("%.40q has thousands separators: save the numbers without them", cell)
	case !ok || math.IsNaN(x) || math.IsInf(x, 0):
		return 0, fmt.Errorf("%.40q is not a finite number", cell)
	case strings.IndexByte(cell, ',') >= 0:
		n.comma.see(cell, line)
	case strings.IndexByte(cell, '.') >= 0:
		n.point.see(cell, line)
	}
	return x, nil
}

// check reports a table whose decimal mark is in doubt.
func (n *numbers) check(name string) error {
	const doubt = "%.40q could have a decimal mark or a thousands separator: " +
		"save the numbers without thousands separators, or with another number of decimals"
	switch {
	case n.comma.cell != "" && n.point.cell != "":
		return errorAt(name, n.comma.line, "%.40q has a comma but %.40q on line %d has a point: "+
			"use one decimal mark, and no thousands separators",
			n.comma.cell, n.point.cell, n.point.line)
	case n.comma.cell != "" && !n.comma.decimal:
		return errorAt(name, n.comma.line, doubt, n.comma.cell)
	case n.point.cell != "" && !n.point.decimal && n.separator == ';':
		// Semicolons come from where 1.234 is a whole number.
		return errorAt(name, n.point.line, doubt, n.point.cell)
	}
	return nil
}

// bestSeparator returns the separator that makes the largest share of a row's cells numbers, and that share.
func bestSeparator(text string) (separator rune, share float64) {
	for _, candidate := range separators {
		cells := split(nil, text, candidate)
		numeric, filled := 0.0, 0.0
		for _, cell := range cells {
			if _, ok := parse(cell); ok {
				numeric++
			}
			if cell != "" {
				filled++
			}
		}
		if len(cells) > 1 && numeric > share*filled {
			separator, share = candidate, numeric/filled
		}
	}
	return separator, share
}
