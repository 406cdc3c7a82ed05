package page_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/transfer"
)

func Example() {
	shaking := lattice.FromRates([]float64{16, -16, 16, -16, 16, -16}, 0.25)
	splitter, err := task.New(transfer.Splitter, shaking.Duration(), nil)
	if err != nil {
		log.Fatal(err)
	}
	summary, err := analysis.Summarize(context.Background(), protocol.File{Protocol: shaking, Problem: splitter})
	if err != nil {
		log.Fatal(err)
	}
	sections := []report.Section{{Blocks: page.Headline(summary)}, {Blocks: page.Plots(summary)}}
	for _, plot := range (report.Page{Sections: sections}).Plots() {
		fmt.Println(plot.Title)
	}
	// Output:
	// Shaking protocol
	// Final momentum distribution
}
