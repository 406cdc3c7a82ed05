package twopath

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/gyrogym/gyrogym/internal/designs"
)

//go:generate go run ./store components.json

//go:embed components.json
var stored []byte

var library = newLibrary()

func newLibrary() *designs.Library[Purpose, Design] {
	return &designs.Library[Purpose, Design]{
		Stored: stored,
		FileName: func(p Purpose) string {
			return fmt.Sprintf("two-path-2_%g_%g_%g_%g_%t.json", p.Depth, p.SigmaP, p.Bandwidth, p.Rate, p.Loop)
		},
		Optimise: func(ctx context.Context, p Purpose, known []Design) (Design, error) {
			return Optimise(ctx, p, known, Effort{Starts: 6, Iterations: 300})
		},
	}
}

// For returns the design for a purpose. Those of the registered sensors are stored.
// Others take a few seconds to optimise, and are then kept in the user's cache folder.
func For(ctx context.Context, purpose Purpose) (Design, error) { return library.For(ctx, purpose) }

// Serves reports whether d was made for p, and each component has all its steps.
func (d Design) Serves(p Purpose) bool {
	return d.Purpose == p && d.Plain.whole(d.Loop) && d.Closed.whole(d.Loop) && d.Resolved.whole(d.Loop)
}
