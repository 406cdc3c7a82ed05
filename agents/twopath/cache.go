package twopath

import (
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

var stored = sync.OnceValue(func() []Components {
	var file struct{ Components []Components }
	if err := json.Unmarshal(storedJSON, &file); err != nil {
		panic(err) // the file is part of the program
	}
	return file.Components
})

var computed sync.Map // Purpose → func() Components

// For returns the components for a purpose. Those of the registered gyroscopes are stored.
// Others take a few seconds to optimise, and are then kept in the user's cache folder.
func For(purpose Purpose) Components {
	if i := slices.IndexFunc(stored(), func(c Components) bool { return c.Purpose == purpose }); i >= 0 {
		return stored()[i]
	}
	once, _ := computed.LoadOrStore(purpose, sync.OnceValue(func() Components { return cached(purpose) }))
	return once.(func() Components)()
}

func cached(purpose Purpose) (c Components) {
	const starts = 8
	dir, err := os.UserCacheDir()
	if err != nil {
		return Optimise(purpose, stored(), starts)
	}
	path := filepath.Join(dir, "gyrogym", fmt.Sprintf("two-path-1_%g_%g_%g.json", purpose.Depth, purpose.SigmaP, purpose.Rate))
	text, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(text, &c) == nil && c.Purpose == purpose && len(c.Splitter.Rates) == splitterSteps && len(c.Mirror.Rates) == mirrorSteps {
		return c
	}
	c = Optimise(purpose, stored(), starts)
	if text, err = json.Marshal(c); err == nil && os.MkdirAll(filepath.Dir(path), 0o750) == nil {
		_ = atomicfile.WriteBytes(path, text) // without a cache, the next run is only slower
	}
	return c
}
