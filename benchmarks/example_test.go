package benchmarks_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gyrogym/gyrogym/benchmarks"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/settings"
)

func ExampleComparison() {
	dir, err := os.MkdirTemp("", "comparison")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	contestants, err := benchmarks.Contestants([]string{"random"},
		settings.Values{"run.env": "CartPole-v1", "run.steps": 1000})
	if err != nil {
		log.Panic(err)
	}
	standings, err := benchmarks.Comparison{Contestants: contestants, Seeds: 3, Parallel: 2,
		Dir: dir}.Run(context.Background())
	if err != nil {
		log.Panic(err)
	}
	row := standings.Rows[0]
	fmt.Println(row.Label, row.Steps, row.Best.Mean > row.Final.Mean)
	// Output: random 1000 true
}
