package report

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
)

func html(t testing.TB, blocks ...Block) string {
	var out strings.Builder
	if err := (Page{Title: "t", Sections: []Section{{Blocks: blocks}}}).WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextStaysText(t *testing.T) {
	const name = `=1"><script>alert(1)</script>`
	grid := Grid{Label: name, Rows: 1, Cols: 1, Values: []float64{1}}
	axis := Axis{Label: name, Names: []string{name}}
	plot := Plot{Title: name, Caption: name, X: axis, Y: axis, Series: []Series{{Name: name, Y: []float64{0}}},
		Heat: &Heat{Grid: grid}}
	page := html(t, plot, Text(name), Warning(name), Facts{{name, name, name}},
		Table{name, []string{name}, [][]string{{name, name}}},
		Images{name, name, []Grid{grid}, 0})
	if strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") {
		t.Error("the page does not escape its text")
	}
	var data strings.Builder
	if err := plot.WriteCSV(&data); err != nil ||
		strings.Count(data.String(), "=1") != strings.Count(data.String(), "'=1") {
		t.Errorf("a formula in %s (%v)", data.String(), err)
	}
}

func noise(n int) []float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

func TestLongSeriesMakeSmallPages(t *testing.T) {
	for _, style := range []Style{Line, Steps, Points} {
		if size := len(html(t, Plot{Series: []Series{{Style: style, Y: noise(200_000)}}})); size > 250_000 {
			t.Errorf("style %d: %d bytes", style, size)
		}
	}
}

func TestThinningKeepsSpikesAndEnds(t *testing.T) {
	line := make([]vg.Point, 10_000)
	for i := range line {
		line[i].X = vg.Length(i) / 100
	}
	line[1234].Y, line[1235].Y = 7, -7
	kept := thin(line)
	for _, i := range []int{0, 1234, 1235, 9999} {
		if !slices.Contains(kept, line[i]) || len(kept) > 500 {
			t.Errorf("point %d is not among the %d kept", i, len(kept))
		}
	}
}

func TestAnyNumbersCanBePlotted(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(),
		rapid.SampledFrom([]float64{0, 1, -1, math.NaN(), math.Inf(1), math.Inf(-1)}))
	property.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 5).Draw(t, "points")
		list := func() []float64 { return rapid.SliceOfN(number, n, n).Draw(t, "list") }
		axis := func() Axis {
			return Axis{Log: rapid.Bool().Draw(t, "log"), Min: number.Draw(t, "min"), Max: number.Draw(t, "max")}
		}
		plot := Plot{X: axis(), Y: axis(), Rules: []Rule{{At: number.Draw(t, "rule")}}, Series: []Series{
			{Style: Style(rapid.IntRange(0, 4).Draw(t, "style")), X: list(), Y: list(), Low: list(), High: list()},
			Histogram("", list(), 3, 0, 0),
		}}
		var out strings.Builder
		if err := plot.WriteSVG(&out); err != nil || strings.Contains(out.String(), "NaN") ||
			strings.Contains(out.String(), "Inf") {
			t.Fatalf("%v in %s", err, out.String())
		}
	})
}

func TestUnequalListsAreAnError(t *testing.T) {
	for _, block := range []Block{Plot{Series: []Series{{X: []float64{1}}}}, Plot{Heat: &Heat{}},
		Images{Grids: []Grid{{Rows: 1, Cols: 2}}}} {
		if err := (Page{Sections: []Section{{Blocks: []Block{block}}}}).WriteHTML(io.Discard); err == nil {
			t.Errorf("%+v was drawn", block)
		}
	}
}

func TestHistogram(t *testing.T) {
	if s := Histogram("", []float64{0, 1, 1, 4, math.NaN()}, 2, 0, 0); !slices.Equal(s.X, []float64{0, 2, 4}) ||
		!slices.Equal(s.Y, []float64{3, 1, 0}) {
		t.Errorf("%+v", s)
	}
}

func TestHeatMapHasRowZeroAtTheBottom(t *testing.T) {
	plot := Plot{Heat: &Heat{Rows: 2, Cols: 2, Values: []float64{1, 0, 0, 0}, X0: 10, X1: 20, Y0: -1,
		Y1: 1}}
	var file, data bytes.Buffer
	if err := WritePNG(&file, plot); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	size := picture.Bounds().Size()
	for at, dark := range map[image.Point]bool{{1, 3}: true, {1, 1}: false, {3, 3}: false} {
		if red, _, _, _ := picture.At(at.X*size.X/4, at.Y*size.Y/4).RGBA(); (red < 0x8000) != dark {
			t.Errorf("quarter %v has red %x", at, red)
		}
	}
	if err := plot.WriteCSV(&data); err != nil ||
		!strings.HasPrefix(data.String(), "series,x,y,value\nmap,10,-1,1\nmap,20,-1,0\n") {
		t.Errorf("%s, %v", data.String(), err)
	}
}

func BenchmarkWriteHTML(b *testing.B) {
	for _, n := range []int{2500, 25_000} {
		plot := Plot{Series: []Series{{Y: noise(n)}, {Style: Points, Y: noise(n)}}}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				html(b, plot)
			}
		})
	}
}
