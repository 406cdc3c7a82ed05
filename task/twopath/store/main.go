// Command store optimises the two-path components for the registered sensors, and writes them to a file.
package main

import (
	"context"
	"log"
	"os"

	"github.com/gyrogym/gyrogym/internal/designs"
	"github.com/gyrogym/gyrogym/task/twopath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: store FILE.json")
	}
	var all []twopath.Design
	for _, loop := range []bool{true, false} {
		for _, sigma := range []float64{0, 0.1} {
			purpose := twopath.Purpose{Depth: 10, SigmaP: sigma, Rate: 16, Loop: loop}
			effort := twopath.Effort{Starts: 100, Iterations: 1200, Restarts: 6}
			d, err := twopath.Optimise(context.Background(), purpose, all, effort)
			if err != nil {
				log.Fatal(err)
			}
			all = append(all, d)
		}
	}
	if err := designs.Store(os.Args[1], "go generate ./task/twopath", all); err != nil {
		log.Fatal(err)
	}
}
