// Package python holds the source of the Python package, so that the program can run Python agents without it.
package python

import "embed"

// Source has the package under src/gyrogym.
//
//go:embed src/gyrogym/*.py
var Source embed.FS
