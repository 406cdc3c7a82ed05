package report

import (
	"cmp"
	"image/color"
	"io"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes in points. At these, the text of a plot is still legible on a telephone.
const (
	plotWidth, plotHeight          = 400, 280
	titleSize, labelSize, tickSize = 12.5, 11.5, 10.5
)

var (
	ink      = color.NRGBA{0x1f, 0x26, 0x30, 0xff}
	faintInk = color.NRGBA{0x5a, 0x65, 0x73, 0xff}
	gridInk  = color.NRGBA{0xe8, 0xeb, 0xef, 0xff}
	// seriesInks stay apart for the common kinds of colour blindness.
	seriesInks = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x55, 0x55, 0x55, 0xff}, {0x6b, 0x3f, 0xa0, 0xff},
	}
)

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func textStyle(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: sans(size), Handler: plot.DefaultTextHandler, YAlign: text.YTop}
}

// WriteSVG writes the plot as an SVG file.
func (p Plot) WriteSVG(w io.Writer) error {
	canvas := vgsvg.New(plotWidth, plotHeight)
	if err := p.draw(draw.New(canvas)); err != nil {
		return err
	}
	var svg strings.Builder
	_, _ = canvas.WriteTo(&svg) // a Builder does not fail
	// The canvas leaves a picture its own proportions, and mislabels its format.
	_, err := strings.NewReplacer("<image ", `<image preserveAspectRatio="none" `, "data:image/jpg", "data:image/png").WriteString(w, svg.String())
	return err
}

// WritePNG writes plots as one PNG picture, two to a row.
func WritePNG(w io.Writer, plots ...Plot) error {
	tiles := draw.Tiles{Cols: min(max(len(plots), 1), 2), Rows: max((len(plots)+1)/2, 1), PadX: 14, PadY: 10, PadLeft: 6, PadRight: 6, PadTop: 6, PadBottom: 6}
	canvas := vgimg.NewWith(vgimg.UseWH(vg.Length(tiles.Cols*plotWidth), vg.Length(tiles.Rows*plotHeight)), vgimg.UseDPI(120))
	for i, p := range plots {
		if err := p.draw(tiles.At(draw.New(canvas), i%2, i/2)); err != nil {
			return err
		}
	}
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func (p Plot) draw(c draw.Canvas) error {
	if err := p.check(); err != nil {
		return err
	}
	c = draw.Crop(c, 1, -4, 3, 0)
	if p.Title != "" {
		style := textStyle(titleSize)
		style.Font.Size *= min(1, c.Size().X/style.Width(p.Title))
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y}, p.Title)
		c.Max.Y -= titleSize + 7
	}
	marks := p.marks()
	c.Max.Y -= drawLegend(c, marks)

	frame := plot.New()
	frame.BackgroundColor = nil
	p.setAxes(frame, marks)
	frame.X.Label.Text = p.X.Label
	// The library's own vertical label squeezes a logarithmic axis.
	label := textStyle(labelSize)
	label.Rotation, label.XAlign = math.Pi/2, text.XCenter
	label.Font.Size *= min(1, (c.Size().Y-24)/label.Width(p.Y.Label))
	c.FillText(label, vg.Point{X: c.Min.X, Y: c.Center().Y + 12}, p.Y.Label)
	c.Min.X += max(labelSize+6, p.slantNames(frame))
	if p.Heat == nil {
		lines := draw.LineStyle{Color: gridInk, Width: 0.6}
		frame.Add(&plotter.Grid{Vertical: lines, Horizontal: lines})
	} else {
		scale := newColorScale(p.Heat.Values)
		scale.saturate(p.Heat.Max)
		frame.Add(heatLayer{p.Heat, scale})
		c.Max.X -= scale.drawBar(c, frame.DataCanvas(c), p.Heat.Label)
	}
	for _, m := range marks {
		frame.Add(m)
	}
	frame.Draw(c)
	return nil
}

// marks returns the series with their colours and places, and then the rules.
func (p Plot) marks() []*mark {
	var marks, bars []*mark
	for i, s := range p.Series {
		m := &mark{Series: s, ink: seriesInks[(max(cmp.Or(s.Color, i+1), 1)-1)%len(seriesInks)]}
		if marks = append(marks, m); s.Style == Bars {
			bars = append(bars, m)
		}
	}
	placeBars(bars)
	for i, r := range p.Rules {
		marks = append(marks, &mark{Series: Series{Name: r.Name, Style: Dashed}, ink: faintInk, rule: &p.Rules[i], dashes: i})
	}
	return marks
}

// placeBars shares the room around each X among the series that have a bar there.
func placeBars(bars []*mark) {
	gap := math.Inf(1)
	at := map[float64]int{}
	crowd := 1
	for _, m := range bars {
		for i := range m.Y {
			at[m.x(i)]++
			crowd = max(crowd, at[m.x(i)])
			if i > 0 && m.x(i) != m.x(i-1) {
				gap = min(gap, math.Abs(m.x(i)-m.x(i-1)))
			}
		}
	}
	if !finite(gap) {
		gap = 1
	}
	for i, m := range bars {
		m.barWidth = 0.8 * gap
		if crowd > 1 {
			m.barWidth /= float64(len(bars))
			m.shift = m.barWidth * (float64(i) - float64(len(bars)-1)/2)
		}
	}
}

func (p Plot) setAxes(frame *plot.Plot, marks []*mark) {
	xs, ys := emptySpan(), emptySpan()
	xs.positiveOnly, ys.positiveOnly = p.X.Log, p.Y.Log
	xMargin, yMargin := 0.0, 0.05
	for _, m := range marks {
		m.extend(&xs, &ys)
		if m.Style == Points || m.Style == Bars {
			xMargin = 0.03
		}
	}
	if h := p.Heat; h != nil {
		xs.low, xs.high, ys.low, ys.high = h.extent()
		xMargin, yMargin = 0, 0
	}
	low, high := p.X.limits(xs, xMargin)
	p.X.configure(&frame.X, low, high)
	low, high = p.Y.limits(ys, yMargin)
	p.Y.configure(&frame.Y, low, high)
}

// slantNames slants the names along X if they would collide, and returns how far they then reach to the left.
func (p Plot) slantNames(frame *plot.Plot) (reach vg.Length) {
	label, room := &frame.X.Tick.Label, 0.8*plotWidth/vg.Length(len(p.X.Names))
	for i, name := range p.X.Names {
		if width := label.Width(name); width > room {
			label.Rotation, label.XAlign, label.YAlign = math.Pi/6, text.XRight, text.YTop
			reach = max(reach, 0.87*width-room*(vg.Length(i)+0.5)-15)
		}
	}
	return min(reach, plotWidth/3)
}

// drawLegend flows the names across the top, where they hide no data, and returns the height that they took.
func drawLegend(c draw.Canvas, marks []*mark) vg.Length {
	const swatch, lineHeight, maxLines = 16, tickSize + 3.5, 6
	style := textStyle(tickSize)
	var x, height vg.Length
	for _, m := range marks {
		if m.Name == "" {
			continue
		}
		width := swatch + 4 + style.Width(m.Name)
		if height == 0 || x+width > c.Size().X {
			if height >= maxLines*lineHeight {
				break
			}
			x, height = 0, height+lineHeight
		}
		top := vg.Point{X: c.Min.X + x, Y: c.Max.Y - height + lineHeight}
		m.drawSwatch(c, top.Add(vg.Point{Y: -0.62 * tickSize}), swatch)
		c.FillText(style, top.Add(vg.Point{X: swatch + 4}), m.Name)
		x += width + 11
	}
	return height + 4
}
