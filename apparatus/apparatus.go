// Package apparatus reads and writes the file that describes a laboratory's apparatus: env.* settings in TOML, of
// which each command uses those that apply. docs/apparatus.md describes it.
package apparatus

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// A File describes an apparatus. The zero File says nothing.
type File struct {
	Name     string
	Settings settings.Values // as they were typed, units and all, without the prefix "env."
}

// Read reads an apparatus file. Each key must be a setting of some registered lattice, with a value that suits it.
func Read(path string) (File, error) {
	values, err := settings.ReadFile(path)
	if err != nil {
		return File{}, err
	}
	for _, key := range values.Keys() {
		if !strings.HasPrefix(key, "env.") {
			return File{}, input.Errorf("%s: %s stands outside [env], the one section of an apparatus file", path, key)
		}
	}
	f := File{Name: path, Settings: values.Section("env.")}
	if err := f.check(); err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Write writes the file as TOML that [Read] reads back.
func (f File) Write(w io.Writer) error { return settings.Values{}.With("env.", f.Settings).Write(w) }

// For returns the values that apply to a task or an environment with these default settings, and the other keys.
// The keys in except never apply.
func (f File) For(defaults any, except ...string) (used settings.Values, rest []string) {
	own := settings.Of(defaults)
	beltless := settings.Text(own["belt_speed"]) == "0"
	used = settings.Values{}
	for _, key := range f.Settings.Keys() {
		needsBelt := strings.HasPrefix(key, "belt") || strings.HasPrefix(key, "omega")
		if own[key] == nil || beltless && needsBelt || slices.Contains(except, key) {
			rest = append(rest, key)
		} else {
			used[key] = f.Settings[key]
		}
	}
	return used, rest
}

// ForEnv is [File.For] for a registered environment, which must be a lattice.
func (f File) ForEnv(id string) (used settings.Values, rest []string, err error) {
	entry, err := env.Lookup(id)
	if err != nil {
		return nil, nil, err
	}
	defaults, ok := latticeDefaults(entry)
	if !ok {
		return nil, nil, input.Errorf("%s describes a lattice's apparatus, and %s is no lattice", f.Name, id)
	}
	used, rest = f.For(defaults)
	return used, rest, nil
}

// Unused returns the sentence that lists keys which do not apply, or "" if there are none.
func (f File) Unused(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("these keys of %s do not apply here: %s", f.Name, strings.Join(keys, ", "))
}

// latticeDefaults returns an environment's settings, and whether an atom and a wavelength are among them.
func latticeDefaults(entry *env.Entry) (any, bool) {
	defaults, err := entry.Resolve(nil)
	if err != nil {
		return nil, false
	}
	values := settings.Of(defaults)
	return defaults, values["atom"] != nil && values["wavelength"] != nil
}

// An owner is the environments that have a setting.
type owner struct {
	field   settings.Field
	entries []*env.Entry
}

func owners() map[string]owner {
	all := map[string]owner{}
	for _, id := range env.IDs() {
		entry, _ := env.Lookup(id)
		if defaults, ok := latticeDefaults(entry); ok {
			for _, field := range settings.Fields(defaults) {
				all[field.Key] = owner{field, append(all[field.Key].entries, entry)}
			}
		}
	}
	return all
}

// check covers the keys that a command will not use too, so that a fault shows on the day that it is made.
func (f File) check() error {
	all, valid := owners(), []string{}
	for key := range all {
		valid = append(valid, "env."+key)
	}
	slices.Sort(valid)
	units := settings.Values{"atom": f.Settings["atom"], "wavelength": f.Settings["wavelength"]}
	if units["atom"] == nil || units["wavelength"] == nil {
		units = nil // a flag or a protocol's notes may yet give them
	}
	for _, key := range f.Settings.Keys() {
		o, known := all[key]
		if !known {
			return input.Unknown("setting", "env."+key, valid)
		}
		if units == nil && needsUnits(o.field, f.Settings[key]) {
			continue
		}
		if err := o.accept(units.With("", settings.Values{key: f.Settings[key]})); err != nil {
			return err
		}
	}
	return nil
}

func needsUnits(field settings.Field, value any) bool {
	_, notBare := strconv.ParseFloat(settings.Text(value), 64)
	hasUnit := field.Dimension != "" && notBare != nil
	return hasUnit || slices.Contains([]string{"atom", "wavelength", "cycle"}, field.Key)
}

// accept returns nil if one of the environments takes the values.
func (o owner) accept(values settings.Values) (err error) {
	for _, entry := range o.entries {
		if _, err = entry.Resolve(values); err == nil {
			break
		}
	}
	return err
}
