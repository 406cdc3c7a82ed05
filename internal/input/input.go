// Package input marks the errors that a user's input caused, which the command line reports with exit status 2.
package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// Errorf is fmt.Errorf for a fault in the user's input.
func Errorf(format string, args ...any) error { return fault{fmt.Errorf(format, args...)} }

// Is reports whether the user's input caused err.
func Is(err error) bool { return errors.As(err, new(fault)) }

// Unknown is the error for a name that is not among the valid ones. It suggests the nearest.
func Unknown(kind, name string, valid []string) error {
	if len(valid) == 0 {
		return Errorf("unknown %s %q: there are none to choose from", kind, name)
	}
	typed := strings.ToLower(name)
	distance := func(candidate string) int {
		candidate = strings.ToLower(candidate)
		if len(typed) > 2 && strings.Contains(candidate, typed) {
			return len(candidate) - 1000 // a name cut short is nearer than any misspelling
		}
		return levenshtein.ComputeDistance(typed, candidate)
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	return Errorf("unknown %s %q: did you mean %q?", kind, name, nearest)
}
