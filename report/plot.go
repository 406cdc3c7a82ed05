package report

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A Plot shows series, over a heat map if it has one.
type Plot struct {
	Title, Caption string
	X, Y           Axis
	Series         []Series
	Rules          []Rule
	Heat           *Heat
}

// An Axis fits its data, unless Min < Max. A logarithmic one leaves out what is not positive.
type Axis struct {
	Label    string // with the unit
	Log      bool
	Min, Max float64
	Names    []string // for categories: the ticks at 0, 1, …
}

// A Style is how a series is drawn.
type Style int

// The styles.
const (
	Line   Style = iota
	Dashed       // for a reference or a bound
	Steps        // each value holds until the next X
	Points
	Bars // several series of bars stand side by side
)

// A Series is a list of points. One that is not finite leaves a gap.
type Series struct {
	Name      string // in the legend, if there is one
	Style     Style
	X, Y      []float64 // a nil X counts from 0
	Low, High []float64 // optional: a band around a line, or error bars
	Color     int       // from 1, to share a colour between series or plots; 0 goes by the series' place
}

// A Rule is a dashed line across the plot, at a value of Y, or of X if it is vertical.
type Rule struct {
	Name     string
	At       float64
	Vertical bool
}

// Histogram counts the finite values in equal bins over [low, high], or over their own range if low ≥ high.
// Histograms on one plot overlap.
func Histogram(name string, values []float64, bins int, low, high float64) Series {
	if low >= high {
		span := emptySpan()
		span.add(values...)
		low, high = span.widened()
	}
	bins = max(bins, 1)
	s := Series{
		Name: name, Style: Steps,
		X: make([]float64, bins+1), Y: make([]float64, bins+1), Low: make([]float64, bins+1),
	}
	for i := range s.X {
		s.X[i] = low + (high-low)*float64(i)/float64(bins)
	}
	for _, v := range values {
		if v >= low && v <= high {
			s.Y[min(int((v-low)/(high-low)*float64(bins)), bins-1)]++
		}
	}
	s.High = slices.Clone(s.Y)
	return s
}

func (s Series) x(i int) float64 {
	if s.X == nil {
		return float64(i)
	}
	return s.X[i]
}

func (p Plot) check() error {
	for _, s := range p.Series {
		if s.X != nil && len(s.X) != len(s.Y) || len(s.Low) != len(s.High) || s.Low != nil && len(s.Low) != len(s.Y) {
			return fmt.Errorf("plot %q: the lists of series %q differ in length", p.Title, s.Name)
		}
	}
	if p.Heat == nil {
		return nil
	}
	if p.X.Log || p.Y.Log {
		return errors.New("a heat map needs linear axes")
	}
	return p.Heat.check()
}

var notInFileName = regexp.MustCompile(`[^a-z0-9]+`)

// FileName makes a file name, without an extension, from the title.
func (p Plot) FileName() string {
	if name := strings.Trim(notInFileName.ReplaceAllString(strings.ToLower(p.Title), "-"), "-"); name != "" {
		return name
	}
	return "plot"
}

// maxLinkedPoints bounds the data that a page carries for download.
const maxLinkedPoints = 1500

func (p Plot) view() (string, any, error) {
	var svg, data bytes.Buffer
	if err := p.WriteSVG(&svg); err != nil {
		return "", nil, err
	}
	points := 0
	for _, s := range p.Series {
		points += len(s.Y)
	}
	var link template.URL
	if p.Heat == nil && points <= maxLinkedPoints {
		if err := p.WriteCSV(&data); err != nil {
			return "", nil, err
		}
		link = dataURL("text/csv", data.Bytes())
	}
	_, element, _ := strings.Cut(svg.String(), "<svg")
	return "plot", struct {
		Title, Caption, Name string
		SVG                  template.HTML
		CSV                  template.URL
	}{
		p.Title, p.Caption, p.FileName(),
		template.HTML("<svg" + element), //nolint:gosec // the canvas escapes its text
		link,
	}, nil
}

func dataURL(kind string, data []byte) template.URL {
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data)) //nolint:gosec // base64
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
