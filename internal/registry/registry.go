// Package registry keeps things by name, for the registries of environments and agents.
package registry

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Of holds values of type T by name. It is safe for concurrent use.
type Of[T any] struct {
	Kind string // what the values are called in errors

	lock    sync.RWMutex
	entries map[string]T
}

// Add panics if the name is taken: that is a mistake in the program, not in its input.
func (r *Of[T]) Add(name string, value T) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if _, taken := r.entries[name]; taken || strings.TrimSpace(name) == "" {
		panic(fmt.Sprintf("the %s name %q is empty or registered twice", r.Kind, name))
	}
	if r.entries == nil {
		r.entries = map[string]T{}
	}
	r.entries[name] = value
}

// Names lists the names in order.
func (r *Of[T]) Names() []string {
	r.lock.RLock()
	defer r.lock.RUnlock()
	return slices.Sorted(maps.Keys(r.entries))
}

// Lookup returns the value of that name, or an error with the nearest name.
func (r *Of[T]) Lookup(name string) (T, error) {
	r.lock.RLock()
	value, ok := r.entries[name]
	r.lock.RUnlock()
	if !ok {
		return value, input.Unknown(r.Kind, name, r.Names())
	}
	return value, nil
}
