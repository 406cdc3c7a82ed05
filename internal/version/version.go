// Package version says which release of gyrogym is running.
package version

import "runtime/debug"

const module = "github.com/gyrogym/gyrogym"

// release is set by the linker in scripts/release.
var release string

// String returns the release, or the module's version as the go command recorded it, or "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
