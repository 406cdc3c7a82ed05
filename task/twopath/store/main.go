// Command store optimises the two-path components for the registered sensors, and writes them to a file.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/task/twopath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: store FILE.json")
	}
	var designs []twopath.Design
	for _, loop := range []bool{true, false} {
		for _, sigma := range []float64{0, 0.1} {
			purpose := twopath.Purpose{Depth: 10, SigmaP: sigma, Rate: 16, Loop: loop}
			effort := twopath.Effort{Starts: 100, Iterations: 1200, Restarts: 6}
			d, err := twopath.Optimise(context.Background(), purpose, designs, effort)
			if err != nil {
				log.Fatal(err)
			}
			designs = append(designs, d)
		}
	}
	text, err := json.Marshal(map[string]any{"command": "go generate ./task/twopath", "designs": designs})
	if err == nil {
		err = atomicfile.WriteBytes(os.Args[1], append(text, '\n'))
	}
	if err != nil {
		log.Fatal(err)
	}
}
