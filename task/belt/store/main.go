// Command store designs the gyroscope's default belt, and writes it to a file.
package main

import (
	"context"
	"log"
	"os"

	"github.com/gyrogym/gyrogym/internal/designs"
	"github.com/gyrogym/gyrogym/task/belt"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: store FILE.json")
	}
	purpose := belt.Purpose{Depth: 10, SigmaP: 0.1, Speed: 8, Acceleration: 3.2, Margin: 2}
	d, err := belt.Optimise(context.Background(), purpose)
	if err == nil {
		err = designs.Store(os.Args[1], "go generate ./task/belt", []belt.Design{d})
	}
	if err != nil {
		log.Fatal(err)
	}
}
