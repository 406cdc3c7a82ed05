package twopath

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
)

//go:generate go run ./store components.json

//go:embed components.json
var storedJSON []byte

var stored = sync.OnceValue(func() []Design {
	var file struct{ Designs []Design }
	if err := json.Unmarshal(storedJSON, &file); err != nil {
		panic(err) // the file is part of the program
	}
	return file.Designs
})

// computed holds the designs that this process has optimised. One goroutine optimises at a time, on all cores.
var computed struct {
	sync.Mutex
	designs []Design
}

// For returns the design for a purpose. Those of the registered sensors are stored.
// Others take a few seconds to optimise, and are then kept in the user's cache folder.
func For(ctx context.Context, purpose Purpose) (Design, error) {
	suits := func(d Design) bool { return d.Purpose == purpose }
	if i := slices.IndexFunc(stored(), suits); i >= 0 {
		return stored()[i], nil
	}
	computed.Lock()
	defer computed.Unlock()
	if i := slices.IndexFunc(computed.designs, suits); i >= 0 {
		return computed.designs[i], nil
	}
	d, err := cached(ctx, purpose)
	if err == nil {
		computed.designs = append(computed.designs, d)
	}
	return d, err
}

func cached(ctx context.Context, p Purpose) (d Design, err error) {
	dir, noCache := os.UserCacheDir()
	name := fmt.Sprintf("two-path-2_%g_%g_%g_%g_%t.json", p.Depth, p.SigmaP, p.Bandwidth, p.Rate, p.Loop)
	path := filepath.Join(dir, "gyrogym", name)
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &d) == nil && d.Purpose == p && d.whole() {
		return d, nil
	}
	if d, err = Optimise(ctx, p, stored(), Effort{Starts: 6, Iterations: 300}); err != nil || noCache != nil {
		return d, err
	}
	// Without a cache, the next run is only slower.
	if text, err := json.Marshal(d); err == nil && os.MkdirAll(filepath.Dir(path), 0o750) == nil {
		_ = atomicfile.WriteBytes(path, text)
	}
	return d, nil
}

// whole reports whether each component has all its steps.
func (d Design) whole() bool {
	mirror := 0
	if d.Loop {
		mirror = mirrorSteps
	}
	return !slices.ContainsFunc([]Sequence{d.Plain, d.Closed, d.Resolved}, func(s Sequence) bool {
		return len(s.Splitter) != splitterSteps || len(s.Mirror) != mirror ||
			len(s.LastMirror) != mirrorSteps || len(s.Recombiner) != splitterSteps
	})
}
