package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Sizes in points.
const (
	swatchWidth, swatchGap, entryGap = 16, 4, 6
	legendLine, legendLines          = tickSize + 3.5, 6
)

// roomFor returns the width to keep for a text. A viewer that lacks our font shows an SVG file in another, and the
// usual one, DejaVu Sans, is up to a fifth wider.
func roomFor(style text.Style, s string) vg.Length { return 1.2 * style.Width(s) }

// fitted returns the style, made smaller if the text needs that.
func fitted(style text.Style, s string, room vg.Length) text.Style {
	style.Font.Size *= min(1, room/roomFor(style, s))
	return style
}

// drawLegend flows the names across the top, where they hide no data, and returns the height that they took.
// Its last line counts the names for which there is no room.
func drawLegend(c draw.Canvas, marks []*mark) vg.Length {
	named := slices.DeleteFunc(slices.Clone(marks), func(m *mark) bool { return m.Name == "" })
	var x, lines vg.Length
	for i, m := range named {
		style := fitted(textStyle(tickSize), m.Name, c.Size().X-swatchWidth-swatchGap)
		width := swatchWidth + swatchGap + roomFor(style, m.Name)
		if i == 0 || x+width > c.Size().X {
			x, lines = 0, lines+1
		}
		top := vg.Point{X: c.Min.X + x, Y: c.Max.Y - (lines-1)*legendLine}
		if lines > legendLines {
			c.FillText(textStyle(tickSize), top, fmt.Sprintf("and %d more", len(named)-i))
			break
		}
		m.drawSwatch(c, top.Add(vg.Point{Y: -0.62 * tickSize}), swatchWidth)
		c.FillText(style, top.Add(vg.Point{X: swatchWidth + swatchGap}), m.Name)
		x += width + entryGap
	}
	return lines*legendLine + 4
}
