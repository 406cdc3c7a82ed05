package analysis_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/protocol"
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
	fmt.Printf("fidelity %.2f, with %.0f%% of the atoms at rest\n", summary.Value(), 100*summary.Populations()[0])
	// Output: fidelity 0.05, with 22% of the atoms at rest
}
