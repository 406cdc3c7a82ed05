package agents

import (
	"context"
	"io/fs"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/registry"
	"github.com/gyrogym/gyrogym/internal/version"
	"github.com/gyrogym/gyrogym/settings"
)

// An Entry is a registered agent.
type Entry struct {
	Name    string
	Summary string
	BuiltIn bool // it is not a plug-in
	// Tables holds named settings as TOML, with the sections [agent], [env] and [run]. The table NAME is
	// tables/NAME.ENV.toml on the environment ENV if there is one, else tables/NAME.toml. The default is "tuned".
	Tables fs.FS
	// Source is set for an agent that is a file, whose path is its Name. Probe says why this machine cannot run it.
	Source []byte
	Probe  func(ctx context.Context) error
	// Resolve returns the agent's settings struct, with values in place of the defaults.
	Resolve func(values settings.Values) (any, error)
	// New builds the agent with those settings.
	New func(spec env.Spec, values settings.Values, rng *rand.Rand) (Agent, error)
}

var entries = registry.Of[*Entry]{Kind: "agent"}

// Register makes an agent known to train, compare and tune. The fields of defaults are its agent.* settings
// (see package settings). The caller may fill in the entry's Summary and Tables. It panics if the name is taken.
func Register[S any](name string, defaults S, build func(env.Spec, S, *rand.Rand) (Agent, error)) *Entry {
	entry := &Entry{
		Name:    name,
		BuiltIn: version.BuiltIn(build),
		Resolve: func(values settings.Values) (any, error) { return settings.Apply(defaults, "agent.", values) },
		New: func(spec env.Spec, values settings.Values, rng *rand.Rand) (Agent, error) {
			s, err := settings.Apply(defaults, "agent.", values)
			if err != nil {
				return nil, err
			}
			return build(spec, s, rng)
		},
	}
	entries.Add(name, entry)
	return entry
}

// Names lists the registered agents in order.
func Names() []string { return entries.Names() }

// Lookup finds a registered agent, or reads an agent's file (see [RegisterFiles]).
func Lookup(name string) (*Entry, error) {
	if IsFile(name) {
		return LookupCopy(name, name)
	}
	return entries.Lookup(name)
}
