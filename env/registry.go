package env

import (
	"errors"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/registry"
	"github.com/gyrogym/gyrogym/internal/version"
	"github.com/gyrogym/gyrogym/settings"
)

// An Entry is a registered environment.
type Entry struct {
	ID      string
	Summary string
	BuiltIn bool // it is not a plug-in
	// Scores, if set, gives the lowest and the highest score of an episode, either of which may be infinite.
	// A comparison keeps its intervals between them.
	Scores func(Spec) (low, high float64)
	// Resolve returns the environment's settings struct, with values in place of the defaults.
	Resolve func(values settings.Values) (any, error)
	// New builds the environment with those settings.
	New func(values settings.Values) (Env, error)
}

var entries = registry.Of[*Entry]{Kind: "environment"}

// Register makes an environment known to every command. The fields of defaults are its env.* settings
// (see package settings). The caller may fill in the entry's Summary and Scores. It panics if the ID is taken.
func Register[S any](id string, defaults S, build func(S) (Env, error)) *Entry {
	entry := &Entry{
		ID:      id,
		BuiltIn: version.BuiltIn(build),
		Resolve: func(values settings.Values) (any, error) { return settings.Apply(defaults, "env.", values) },
		New: func(values settings.Values) (Env, error) {
			s, err := settings.Apply(defaults, "env.", values)
			if err != nil {
				return nil, err
			}
			return build(s)
		},
	}
	entries.Add(id, entry)
	return entry
}

// IDs lists the registered environments in order.
func IDs() []string { return entries.Names() }

// Lookup finds a registered environment.
func Lookup(id string) (*Entry, error) { return entries.Lookup(id) }

// Make builds a registered environment. The keys of values have no "env." prefix.
func Make(id string, values settings.Values) (Env, error) {
	entry, err := Lookup(id)
	if err != nil {
		return nil, err
	}
	return entry.New(values)
}

// Describe returns the spec of the environment that [Make] would build.
func Describe(id string, values settings.Values) (Spec, error) {
	e, err := Make(id, values)
	if err != nil {
		return Spec{}, err
	}
	spec := e.Spec()
	return spec, Close(e)
}

// MaxBytes bounds the simulated states of one run: the environments of a vector, or a planner's copies.
const MaxBytes = 8 << 30

// Replicate returns first, which Make built from the same ID and values, and more like it: count in all.
func Replicate(first Env, count int, id string, values settings.Values) ([]Env, error) {
	if bytes := count * first.Spec().Bytes; bytes > MaxBytes {
		return nil, input.Errorf("%d environments with these settings need %d MB, past the limit of %d",
			count, bytes>>20, MaxBytes>>20)
	}
	envs := []Env{first}
	for len(envs) < count {
		e, err := Make(id, values)
		if err != nil {
			return nil, errors.Join(err, Close(envs[1:]...))
		}
		envs = append(envs, e)
	}
	return envs, nil
}
