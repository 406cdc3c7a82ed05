package report

import (
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

func TestALegendHasRoomForAWiderFont(t *testing.T) {
	p := Plot{Series: []Series{
		{Name: "momentum, ideally resolved"}, {Name: "camera of resolution 0.02"}, {Name: strings.Repeat("long", 30)},
	}}
	for i := range 100 {
		p.Series = append(p.Series, Series{Name: fmt.Sprint("agent ", i)})
	}
	var record recorder.Canvas
	height := drawLegend(draw.NewCanvas(&record, plotWidth, plotHeight), p.marks())
	var names []string
	ends := map[vg.Length]vg.Length{} // of the last name on each line
	for _, action := range record.Actions {
		name, ok := action.(*recorder.FillString)
		if !ok {
			continue
		}
		names = append(names, name.String)
		const dejaVu = 1.16 // its width beside our font's, for the first two names
		x, y := name.Point.X, name.Point.Y
		end, follows := ends[y]
		ends[y] = x + dejaVu*textStyle(name.Font.Size).Width(name.String)
		if follows && x-swatchGap-swatchWidth < end || ends[y] > plotWidth || y < plotHeight-height {
			t.Errorf("%q is at %v, after an end at %v", name.String, name.Point, end)
		}
	}
	shown := len(names) - 1
	if want := fmt.Sprintf("and %d more", len(p.Series)-shown); shown < 10 || names[shown] != want {
		t.Errorf("the names are %q", names)
	}
}
