package tune

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// A Space is the settings to search.
type Space []Dimension

// Without returns the space less the settings that have a value in fixed.
func (s Space) Without(fixed settings.Values) Space {
	return slices.DeleteFunc(slices.Clone(s), func(d Dimension) bool { return fixed[d.Key] != nil })
}

// at returns the settings at a point of the unit cube.
func (s Space) at(point []float64) map[string]string {
	params := map[string]string{}
	for i, d := range s {
		params[d.Key] = d.at(point[i])
	}
	return params
}

// DefaultSpace returns the space that the agent's search tags give. If it has none, that is each of its
// positive numbers, within a factor of ten of its value in config.
func DefaultSpace(config train.Config) (Space, error) {
	fields, err := fieldsOf(config)
	if err != nil {
		return nil, err
	}
	var tagged, guessed Space
	for _, f := range fields {
		switch {
		case !strings.HasPrefix(f.Key, "agent."):
		case f.Or != "" && f.IsZero(): // the other way to say it is in use, or neither
		case f.Search != "":
			kind, items := splitTag(f.Search)
			d, err := newDimension(f.Key, f, kind, items)
			if err != nil {
				return nil, fmt.Errorf("the search tag of %s: %w", f.Key, err)
			}
			tagged = append(tagged, d)
		default:
			if d, ok := around(f); ok {
				guessed = append(guessed, d)
			}
		}
	}
	if len(tagged) == 0 {
		return guessed, nil
	}
	return tagged, nil
}

var tagItem = regexp.MustCompile(`\s*\[[^][]*\]|[^,]+`)

// splitTag reads "log:1e-4,1e-2", or "choice:[64,64],[128]".
func splitTag(tag string) (kind string, items []string) {
	kind, list, _ := strings.Cut(tag, ":")
	for _, item := range tagItem.FindAllString(list, -1) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return strings.ToLower(strings.TrimSpace(kind)), items
}

// around returns a range about a positive number, as wide as is valid up to a factor of ten.
func around(f settings.Field) (Dimension, bool) {
	value := reflect.ValueOf(f.Value)
	if !value.CanInt() && !value.CanFloat() {
		return Dimension{}, false
	}
	centre := value.Convert(reflect.TypeFor[float64]()).Float()
	bound := func(factor float64) string {
		for ; math.Abs(factor-1) > 1e-4; factor = math.Sqrt(factor) {
			x := centre * factor
			if value.CanInt() {
				x = max(1, math.Round(x))
			}
			if _, err := f.Convert(x); err == nil {
				return fmt.Sprint(x)
			}
		}
		return fmt.Sprint(centre)
	}
	d, err := newDimension(f.Key, f, "log", []string{bound(0.1), bound(10)})
	return d, err == nil && centre > 0
}

// fieldsOf lists the agent's and the environment's settings, under their full keys.
func fieldsOf(config train.Config) ([]settings.Field, error) {
	agent, err := config.AgentEntry()
	if err != nil {
		return nil, err
	}
	environment, err := env.Lookup(config.Env)
	if err != nil {
		return nil, err
	}
	var fields []settings.Field
	sections := map[string]func(settings.Values) (any, error){"agent.": agent.Resolve, "env.": environment.Resolve}
	for prefix, resolve := range sections {
		resolved, err := resolve(config.Values().Section(prefix))
		if err != nil {
			return nil, err
		}
		for _, f := range settings.Fields(resolved) {
			f.Key = prefix + f.Key
			fields = append(fields, f)
		}
	}
	slices.SortFunc(fields, func(a, b settings.Field) int { return strings.Compare(a.Key, b.Key) })
	return fields, nil
}

// ReadSpace reads a space for config's agent and environment from a TOML file:
//
//	[agent]
//	learning_rate = { log = [1e-4, 1e-2] }
//	gamma = { linear = [0.8, 0.99] }
//	n_step = { int = [1, 5] }
//	hidden = { choice = [[64, 64], [128]] }
//	[env]
//	reward = { choice = ["terminal", "shaped"] }
//
// A range may also be written as in a search tag: "log:1e-4,1e-2".
func ReadSpace(path string, config train.Config) (Space, error) {
	values, err := settings.ReadFile(path)
	if err != nil {
		return nil, err
	}
	fields, err := fieldsOf(config)
	if err != nil {
		return nil, err
	}
	var space Space
	for _, key := range values.Keys() {
		d, err := readDimension(key, values[key], fields)
		if err == nil && slices.ContainsFunc(space, func(other Dimension) bool { return other.Key == d.Key }) {
			err = fmt.Errorf("%s has two ranges", d.Key)
		}
		if err != nil {
			return nil, input.Errorf("%s: %w", path, err)
		}
		space = append(space, d)
	}
	if len(space) == 0 {
		return nil, input.Errorf("%s gives no range to search", path)
	}
	return space, nil
}

// readDimension takes a key such as "agent.gamma.linear" with a list, or "agent.gamma" with a tag.
func readDimension(key string, value any, fields []settings.Field) (Dimension, error) {
	var kind string
	var items []string
	if parts := strings.SplitN(key, ".", 3); len(parts) == 3 {
		key, kind = parts[0]+"."+parts[1], parts[2]
		list, _ := value.([]any)
		for _, item := range list {
			items = append(items, settings.Text(item))
		}
	} else if tag, ok := value.(string); ok && strings.Contains(tag, ":") {
		kind, items = splitTag(tag)
	}
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.Key)
	}
	i := slices.Index(keys, key)
	switch {
	case i < 0:
		return Dimension{}, input.Unknown("setting", key, keys)
	case strings.HasPrefix(key, "env.") && key != "env.observation" && key != "env.reward" && fields[i].Search == "":
		return Dimension{}, fmt.Errorf(
			"%s would change the task itself: only the observation and the reward can be searched", key)
	case items == nil:
		return Dimension{}, fmt.Errorf(
			"%s: write { linear = [LOW, HIGH] }, or log, int or choice in the place of linear", key)
	}
	d, err := newDimension(key, fields[i], kind, items)
	if err != nil {
		return d, fmt.Errorf("%s: %w", key, err)
	}
	return d, nil
}
