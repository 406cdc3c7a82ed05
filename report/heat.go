package report

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Grid is a rectangle of values, row by row. Colours run from white for the least value to dark for the
// greatest, or from blue through white to red if both signs matter.
type Grid struct {
	Label      string
	Rows, Cols int
	Values     []float64
}

// A Heat is a grid on a plot's axes, with row 0 at the bottom. Its label is the colour bar's.
type Heat struct {
	Grid
	X0, X1, Y0, Y1 float64 // the centres of the first and last columns and rows, rising; by default their numbers
	Max            float64 // if set, greater values get the same colour
}

// Images are small pictures on one colour scale, with row 0 at the top.
type Images struct {
	Title, Caption string
	Grids          []Grid
	Aspect         float64 // a picture's width over its height; by default its cells are square
}

func (g Grid) check() error {
	if g.Rows < 1 || g.Cols < 1 || g.Rows*g.Cols != len(g.Values) {
		return fmt.Errorf("grid %q has %d values for %d rows of %d", g.Label, len(g.Values), g.Rows, g.Cols)
	}
	return nil
}

func edges(first, last float64, cells int) (low, high float64) {
	if !(first < last) || cells == 1 {
		return first - 0.5, first + float64(cells) - 0.5
	}
	half := (last - first) / float64(cells-1) / 2
	return first - half, last + half
}

func (h *Heat) extent() (left, right, bottom, top float64) {
	left, right = edges(h.X0, h.X1, h.Cols)
	bottom, top = edges(h.Y0, h.Y1, h.Rows)
	return left, right, bottom, top
}

// EqualAxes returns axes with about one scale, on which a picture keeps its shape.
func (h *Heat) EqualAxes(xLabel, yLabel string) (x, y Axis) {
	const aspect = 1.36 // of the area that a plot leaves to a heat map, give or take a legend and long numbers
	left, right, bottom, top := h.extent()
	width := max(right-left, aspect*(top-bottom))
	around := func(label string, middle, length float64) Axis {
		return Axis{Label: label, Min: middle - length/2, Max: middle + length/2}
	}
	return around(xLabel, (left+right)/2, width), around(yLabel, (bottom+top)/2, width/aspect)
}

func (h *Heat) centre(row, col int) (x, y float64) {
	left, right, bottom, top := h.extent()
	return left + (right-left)*(float64(col)+0.5)/float64(h.Cols),
		bottom + (top-bottom)*(float64(row)+0.5)/float64(h.Rows)
}

type colorScale struct {
	low, high float64
	colors    color.Palette // the last is for a value that is not finite
}

const shades = 64

func newColorScale(values ...[]float64) colorScale {
	data := emptySpan()
	for _, list := range values {
		data.add(list...)
	}
	var s colorScale
	s.low, s.high = data.widened()
	// Luminance rises along these colours, as NewLuminance demands.
	colors, _ := moreland.NewLuminance([]color.Color{
		color.NRGBA{0x12, 0x10, 0x45, 0xff}, color.NRGBA{0x24, 0x4c, 0xa8, 0xff}, color.NRGBA{0x1d, 0x9b, 0xb8, 0xff},
		color.NRGBA{0xa5, 0xdd, 0xb4, 0xff}, color.NRGBA{0xff, 0xff, 0xff, 0xff},
	})
	colors = palette.Reverse(colors)
	if size := max(-s.low, s.high); min(-s.low, s.high) > size/4 {
		s.low, s.high, colors = -size, size, moreland.SmoothBlueRed()
	}
	colors.SetMin(0)
	colors.SetMax(shades)
	for i := range shades {
		shade, _ := colors.At(0.01 + float64(i)*(shades-0.02)/(shades-1)) // within the range just set
		s.colors = append(s.colors, shade)
	}
	s.colors = append(s.colors, color.Gray{0xb0})
	return s
}

func (s *colorScale) saturate(limit float64) {
	if limit > max(s.low, 0) {
		s.low, s.high = max(s.low, -limit), limit
	}
}

// maxPixels is the most rows or columns in a picture. More are averaged.
const maxPixels = 480

// pixels is how many show that many cells.
func pixels(cells float64) int { return max(int(math.Round(min(cells, maxPixels))), 1) }

// paint draws the part of a grid between the given fractional columns and rows; a range may run backwards.
func (s colorScale) paint(g Grid, col0, col1, row0, row1 float64, width, height int) image.Image {
	cells := func(from, to float64, pixel, all, count int) (first, end int) {
		size := (to - from) / float64(all)
		centre, half := from+size*(float64(pixel)+0.5), max(math.Abs(size), 1)/2
		return max(int(math.Floor(centre-half+0.5)), 0), min(int(math.Floor(centre+half+0.5)), count)
	}
	picture := image.NewPaletted(image.Rect(0, 0, width, height), s.colors)
	for y := range height {
		firstRow, endRow := cells(row0, row1, y, height, g.Rows)
		for x := range width {
			firstCol, endCol := cells(col0, col1, x, width, g.Cols)
			sum, count := 0.0, 0.0
			for row := firstRow; row < endRow; row++ {
				for col := firstCol; col < endCol; col++ {
					sum, count = sum+g.Values[row*g.Cols+col], count+1
				}
			}
			shade := uint8(shades)
			if level := (sum/count - s.low) / (s.high - s.low); finite(level) {
				shade = uint8(min(max(level*shades, 0), shades-1))
			}
			picture.SetColorIndex(x, y, shade)
		}
	}
	return picture
}

type heatLayer struct {
	*Heat
	scale colorScale
}

// Plot implements plot.Plotter.
func (h heatLayer) Plot(c draw.Canvas, frame *plot.Plot) {
	left, right, bottom, top := h.extent()
	col := func(x float64) float64 { return (x - left) / (right - left) * float64(h.Cols) }
	row := func(y float64) float64 { return (y - bottom) / (top - bottom) * float64(h.Rows) }
	col0, col1, row0, row1 := col(frame.X.Min), col(frame.X.Max), row(frame.Y.Max), row(frame.Y.Min)
	// Few cells are repeated, or a viewer would blur them.
	repeated := func(n int) int { return n * max(256/n, 1) }
	width, height := repeated(pixels(col1-col0)), repeated(pixels(row0-row1))
	c.DrawImage(c.Rectangle, h.scale.paint(h.Grid, col0, col1, row0, row1, width, height))
}

// drawBar draws the colour bar at the right of c, level with the data, and returns the width that it took.
func (s colorScale) drawBar(c, data draw.Canvas, label string) vg.Length {
	const gap, barWidth = 8, 9
	ticks := linearTicks(s.low, s.high)
	style := textStyle(tickSize)
	style.Color, style.YAlign = faintInk, text.YCenter
	var width vg.Length
	for _, tick := range ticks {
		width = max(width, style.Width(tick.Label))
	}
	width += barWidth + 3 + labelSize + 4
	left := c.Max.X - width
	ramp := image.NewPaletted(image.Rect(0, 0, 1, shades), s.colors)
	for i := range ramp.Pix {
		ramp.Pix[i] = uint8(shades - 1 - i)
	}
	area := vg.Rectangle{Min: vg.Point{X: left, Y: data.Min.Y}, Max: vg.Point{X: left + barWidth, Y: data.Max.Y}}
	c.DrawImage(area, ramp)
	for _, tick := range ticks {
		y := data.Y((tick.Value - s.low) / (s.high - s.low))
		c.FillText(style, vg.Point{X: left + barWidth + 3, Y: y}, tick.Label)
	}
	style = textStyle(labelSize)
	style.Rotation, style.XAlign, style.YAlign = math.Pi/2, text.XCenter, text.YBottom
	c.FillText(style, vg.Point{X: c.Max.X, Y: data.Center().Y}, label)
	return width + gap
}

func (images Images) view() (string, any, error) {
	type tile struct {
		Label string
		PNG   template.URL
	}
	var values [][]float64
	for _, g := range images.Grids {
		if err := g.check(); err != nil {
			return "", nil, err
		}
		values = append(values, g.Values)
	}
	scale := newColorScale(values...)
	var tiles []tile
	for _, g := range images.Grids {
		cols, rows := float64(g.Cols), float64(g.Rows)
		aspect := cmp.Or(images.Aspect, cols/rows)
		width := min(max(cols, aspect*rows), maxPixels, aspect*maxPixels)
		var file bytes.Buffer
		if err := png.Encode(&file, scale.paint(g, 0, cols, 0, rows, pixels(width), pixels(width/aspect))); err != nil {
			return "", nil, err
		}
		tiles = append(tiles, tile{g.Label, dataURL("image/png", file.Bytes())})
	}
	ends := "Colours run from %s (white) to %s (dark)."
	if scale.low == -scale.high {
		ends = "Colours run from %s (blue) to %s (red)."
	}
	return "images", struct {
		Title, Caption string
		Tiles          []tile
	}{images.Title, images.Caption + " " + fmt.Sprintf(ends, Number(scale.low), Number(scale.high)), tiles}, nil
}
