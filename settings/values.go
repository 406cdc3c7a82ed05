package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Values maps keys to values. A string is accepted for any field that can parse it.
type Values map[string]any

// ParseAssignments reads texts of the form KEY=VALUE. Of two for one key, the later counts.
func ParseAssignments(assignments []string) (Values, error) {
	values := Values{}
	for _, assignment := range assignments {
		key, value, ok := strings.Cut(assignment, "=")
		key = strings.TrimSpace(key)
		if !ok || key == "" {
			return nil, input.Errorf("%q is not of the form KEY=VALUE", assignment)
		}
		values[strings.ToLower(key)] = strings.TrimSpace(value)
	}
	return values, nil
}

// Keys lists the keys in order.
func (v Values) Keys() []string { return slices.Sorted(maps.Keys(v)) }

// Section returns the values whose keys start with prefix (such as "env."), without it.
func (v Values) Section(prefix string) Values {
	section := Values{}
	for key, value := range v {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			section[rest] = value
		}
	}
	return section
}

// With returns a copy of v with the values of other in place, their keys after the prefix.
func (v Values) With(prefix string, other Values) Values {
	merged := make(Values, len(v)+len(other))
	maps.Copy(merged, v)
	for key, value := range other {
		merged[prefix+key] = value
	}
	return merged
}

// Without returns the values that base lacks or has otherwise.
func (v Values) Without(base Values) Values {
	changed := Values{}
	for key, value := range v {
		if old, ok := base[key]; !ok || Text(old) != Text(value) {
			changed[key] = value
		}
	}
	return changed
}
