package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A mark is a series or a rule, ready to draw.
type mark struct {
	Series
	ink             color.NRGBA
	barWidth, shift float64 // along X
	rule            *Rule
	dashes          int
}

var dashPatterns = [][]vg.Length{{5, 3}, {1.5, 2}, {7, 2, 1.5, 2}}

func (m *mark) extend(xs, ys *span) {
	switch {
	case m.rule != nil && m.rule.Vertical:
		xs.add(m.rule.At)
	case m.rule != nil:
		ys.add(m.rule.At)
	case m.Style == Bars:
		ys.add(0)
	}
	for i := range m.Y {
		xs.add(m.x(i)+m.shift-m.barWidth/2, m.x(i)+m.shift+m.barWidth/2)
	}
	ys.add(m.Y...)
	ys.add(m.Low...)
	ys.add(m.High...)
}

func (m *mark) lineStyle() draw.LineStyle {
	style := draw.LineStyle{Color: m.ink, Width: 1.3}
	if m.Style == Dashed {
		style.Dashes = dashPatterns[m.dashes%len(dashPatterns)]
	}
	if m.rule != nil || len(m.Y) > 600 {
		style.Width = 0.9
	}
	return style
}

func (m *mark) faded(alpha uint8) color.NRGBA {
	return color.NRGBA{m.ink.R, m.ink.G, m.ink.B, alpha}
}

func (m *mark) drawSwatch(c draw.Canvas, left vg.Point, width vg.Length) {
	switch m.Style {
	case Points:
		m.drawDots(c, []vg.Point{left.Add(vg.Point{X: width / 2})})
	case Bars:
		c.FillPolygon(m.ink, box(left.Add(vg.Point{X: 3, Y: -4}), left.Add(vg.Point{X: width - 3, Y: 4})))
	default:
		c.StrokeLine2(m.lineStyle(), left.X, left.Y, left.X+width, left.Y)
	}
}

func box(a, b vg.Point) []vg.Point { return []vg.Point{a, {X: b.X, Y: a.Y}, b, {X: a.X, Y: b.Y}} }

// Plot implements plot.Plotter.
func (m *mark) Plot(c draw.Canvas, frame *plot.Plot) {
	at := func(x, y float64) vg.Point { return vg.Point{X: c.X(share(frame.X, x)), Y: c.Y(share(frame.Y, y))} }
	switch {
	case m.rule != nil && m.rule.Vertical:
		m.stroke(c, []vg.Point{at(m.rule.At, frame.Y.Min), at(m.rule.At, frame.Y.Max)})
	case m.rule != nil:
		m.stroke(c, []vg.Point{at(frame.X.Min, m.rule.At), at(frame.X.Max, m.rule.At)})
	case m.Style == Points || m.Style == Bars:
		m.plotApart(c, frame, at)
	default:
		// Each run of points that the axes can show is a line of its own.
		start := 0
		for i := range len(m.Y) + 1 {
			if i == len(m.Y) || !shows(frame.X, m.x(i)) || !shows(frame.Y, m.Y[i]) {
				m.plotLine(c, at, start, i)
				start = i + 1
			}
		}
	}
}

func shows(axis plot.Axis, v float64) bool {
	_, log := axis.Scale.(plot.LogScale)
	return finite(v) && (v > 0 || !log)
}

// share is how far along the axis v lies. What cannot be shown lies beyond an end.
func share(axis plot.Axis, v float64) float64 {
	if !shows(axis, v) && !(v > 0) {
		return -1
	}
	return max(-1e4, min(axis.Norm(v), 1e4))
}

func (m *mark) stroke(c draw.Canvas, line []vg.Point) {
	c.StrokeLines(m.lineStyle(), c.ClipLinesXY(line)...)
}

func (m *mark) plotLine(c draw.Canvas, at func(x, y float64) vg.Point, start, end int) {
	trace := func(ys []float64) (line []vg.Point) {
		for i := start; i < end; i++ {
			if math.IsNaN(ys[i]) {
				continue
			}
			line = append(line, at(m.x(i), ys[i]))
			if m.Style == Steps && i+1 < end {
				line = append(line, at(m.x(i+1), ys[i]))
			}
		}
		return thin(line)
	}
	if m.Low != nil {
		upper := trace(m.High)
		slices.Reverse(upper)
		c.FillPolygon(m.faded(0x38), c.ClipPolygonXY(append(trace(m.Low), upper...)))
	}
	if line := trace(m.Y); len(line) > 1 {
		m.stroke(c, line)
	} else if len(line) == 1 && c.Contains(line[0]) {
		m.drawDots(c, line)
	}
}

// thin keeps, of each run of points within one narrow column, the lowest, the highest and the last,
// which together draw the same picture.
func thin(line []vg.Point) []vg.Point {
	const column = 0.6
	kept := slices.Clone(line[:min(len(line), 1)])
	for start := 1; start < len(line); {
		low, high, last := start, start, start
		for last+1 < len(line) && math.Abs(float64(line[last+1].X-line[start].X)) < column {
			last++
			if line[last].Y < line[low].Y {
				low = last
			}
			if line[last].Y > line[high].Y {
				high = last
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high), last}) {
			kept = append(kept, line[i])
		}
		start = last + 1
	}
	return kept
}

// plotApart draws points or bars, and their error bars.
func (m *mark) plotApart(c draw.Canvas, frame *plot.Plot, at func(x, y float64) vg.Point) {
	whisker := draw.LineStyle{Color: m.ink, Width: 1}
	if m.Style == Bars {
		whisker.Color = ink
	}
	var dots []vg.Point
	for i, y := range m.Y {
		x := m.x(i) + m.shift
		if !shows(frame.X, x) || !shows(frame.Y, y) {
			continue
		}
		if m.Style == Bars {
			c.FillPolygon(m.ink, c.ClipPolygonXY(box(at(x-m.barWidth/2, 0), at(x+m.barWidth/2, y))))
		} else if dot := at(x, y); c.Contains(dot) {
			dots = append(dots, dot)
		}
		if m.Low != nil && !math.IsNaN(m.Low[i]+m.High[i]) {
			low, high, serif := at(x, m.Low[i]), at(x, m.High[i]), vg.Point{X: 2.5}
			stroke := []vg.Point{low.Sub(serif), low.Add(serif), low, high, high.Sub(serif), high.Add(serif)}
			c.StrokeLines(whisker, c.ClipLinesXY(stroke)...)
		}
	}
	m.drawDots(c, dots)
}

// drawDots draws one path. Where there are many dots they are small, and only the first in each spot is drawn.
func (m *mark) drawDots(c draw.Canvas, dots []vg.Point) {
	const radius, smallHalf = 2.4, 1
	var path vg.Path
	taken := map[[2]int]bool{}
	spot := vg.Length(1.5)
	if len(dots) > 5000 {
		spot = 3
	}
	for _, dot := range dots {
		if len(dots) <= 300 {
			path.Move(dot.Add(vg.Point{X: radius}))
			path.Arc(dot, radius, 0, 2*math.Pi)
			path.Close()
		} else if key := [2]int{int(dot.X / spot), int(dot.Y / spot)}; !taken[key] {
			taken[key] = true
			path.Move(dot.Sub(vg.Point{X: smallHalf}))
			path.Line(dot.Add(vg.Point{X: smallHalf}))
		}
	}
	if len(dots) <= 300 {
		c.SetColor(m.faded(0xd0))
		c.Fill(path)
		return
	}
	c.SetLineStyle(draw.LineStyle{Color: m.faded(0x70), Width: 2 * smallHalf})
	c.Stroke(path)
}
