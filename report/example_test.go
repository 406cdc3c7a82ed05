package report_test

import (
	"io"
	"log"
	"os"

	"github.com/gyrogym/gyrogym/report"
)

func Example() {
	curve := report.Plot{
		Title:  "Learning curve",
		X:      report.Axis{Label: "episode"},
		Y:      report.Axis{Label: "return", Log: true},
		Series: []report.Series{{Name: "best so far", Style: report.Steps, Y: []float64{1, 4, 9}}},
		Rules:  []report.Rule{{Name: "baseline", At: 2}},
	}
	page := report.Page{Title: "A run", Sections: []report.Section{
		{Title: "Learning", Blocks: []report.Block{report.Text("The agent passed the baseline."), curve}},
	}}
	if err := page.WriteHTML(io.Discard); err != nil {
		log.Fatal(err)
	}
	if err := curve.WriteCSV(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// series,episode,return
	// best so far,0,1
	// best so far,1,4
	// best so far,2,9
}
