// Package designs keeps what takes a search to find: in the program, in the user's cache folder, and in memory.
package designs

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gyrogym/gyrogym/internal/atomicfile"
)

// A Design is stored as JSON.
type Design[Purpose any] interface {
	// Serves reports whether it is whole, and was made for the purpose.
	Serves(Purpose) bool
}

// A Library finds designs by their purpose. It is safe for concurrent use.
type Library[Purpose any, D Design[Purpose]] struct {
	Stored   []byte               // as [Store] wrote them
	FileName func(Purpose) string // in the cache folder; it must change when Optimise does
	Optimise func(ctx context.Context, purpose Purpose, stored []D) (D, error)

	once     sync.Once
	stored   []D
	lock     sync.Mutex // one goroutine optimises at a time, on all cores
	computed []D
}

type file[D any] struct {
	Command string `json:"command"`
	Designs []D    `json:"designs"`
}

// Store writes designs for a program to embed, with the command that made them.
func Store[D any](path, command string, designs []D) error {
	text, err := json.Marshal(file[D]{command, designs})
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(text, '\n'))
}

// For returns the design for a purpose. One that is neither stored nor cached is optimised, and then cached.
func (l *Library[Purpose, D]) For(ctx context.Context, purpose Purpose) (D, error) {
	l.once.Do(func() {
		var f file[D]
		if err := json.Unmarshal(l.Stored, &f); err != nil {
			panic(err) // the file is part of the program
		}
		l.stored = f.Designs
	})
	serves := func(d D) bool { return d.Serves(purpose) }
	if i := slices.IndexFunc(l.stored, serves); i >= 0 {
		return l.stored[i], nil
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if i := slices.IndexFunc(l.computed, serves); i >= 0 {
		return l.computed[i], nil
	}
	d, err := l.cached(ctx, purpose)
	if err == nil {
		l.computed = append(l.computed, d)
	}
	return d, err
}

func (l *Library[Purpose, D]) cached(ctx context.Context, purpose Purpose) (D, error) {
	dir, noCache := os.UserCacheDir()
	path := filepath.Join(dir, "gyrogym", l.FileName(purpose))
	var d D
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &d) == nil && d.Serves(purpose) {
		return d, nil
	}
	d, err := l.Optimise(ctx, purpose, l.stored)
	if err != nil || noCache != nil {
		return d, err
	}
	// Without a cache, the next run is only slower.
	if text, err := json.Marshal(d); err == nil && os.MkdirAll(filepath.Dir(path), 0o750) == nil {
		_ = atomicfile.WriteBytes(path, text)
	}
	return d, nil
}
