// Command store optimises the two-path components for the registered gyroscopes, and writes them to a file.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/gyrogym/gyrogym/agents/twopath"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/internal/atomicfile"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: store FILE.json")
	}
	const starts = 150
	s := gyro.Defaults()
	var all []twopath.Components
	for _, sigma := range []float64{0, s.SigmaP} {
		all = append(all, twopath.Optimise(twopath.Purpose{Depth: s.Depth, SigmaP: sigma, Rate: s.Rate}, all, starts))
	}
	text, err := json.MarshalIndent(map[string]any{"command": "go generate ./agents/twopath", "components": all}, "", "\t")
	if err == nil {
		err = atomicfile.WriteBytes(os.Args[1], append(text, '\n'))
	}
	if err != nil {
		log.Fatal(err)
	}
}
