package report

import (
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math"
	"regexp"
	"strings"
	"testing"
)

func TestImagesKeepTheirShape(t *testing.T) {
	for _, c := range []struct {
		cols, rows    int
		aspect        float64
		width, height int
	}{{30, 20, 0, 30, 20}, {960, 100, 0, 480, 50}, {600, 1200, 0, 240, 480}, {64, 64, 4, 256, 64}} {
		grid := Grid{Rows: c.rows, Cols: c.cols, Values: make([]float64, c.rows*c.cols)}
		_, view, err := Images{Grids: []Grid{grid}, Aspect: c.aspect}.view()
		if err != nil {
			t.Fatal(err)
		}
		data := regexp.MustCompile(`base64,([^}]+)`).FindStringSubmatch(fmt.Sprint(view))[1]
		size, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
		if err != nil || size.Width != c.width || size.Height != c.height {
			t.Errorf("%v: drawn %d by %d, %v", c, size.Width, size.Height, err)
		}
	}
}

func TestASquareIsSquareOnEqualAxes(t *testing.T) {
	const side = 100
	for _, size := range []image.Point{{300, side + 1}, {side + 1, 200}} {
		heat := &Heat{Label: "density", Rows: size.Y, Cols: size.X, Values: make([]float64, size.X*size.Y)}
		for i := range side * side {
			heat.Values[i/side*size.X+i%side] = 1
		}
		x, y := heat.EqualAxes("column", "row")
		picture, err := Frame(Plot{Title: "Mean image", X: x, Y: y, Heat: heat})
		if err != nil {
			t.Fatal(err)
		}
		var square image.Rectangle
		for at := range plotHeight * plotWidth {
			x, y := at%plotWidth, at/plotWidth
			if r, _, b, _ := picture.At(x, y).RGBA(); r < 0x2000 && b > 0x4000 && x < plotWidth-60 { // not the bar
				square = square.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if !(math.Abs(float64(square.Dx())/float64(square.Dy())-1) < 0.07) {
			t.Errorf("in a grid of %v, a square is drawn as %v", size, square.Size())
		}
	}
}
