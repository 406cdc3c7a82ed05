package settings

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gyrogym/gyrogym/internal/input"
)

// A Field describes one setting, from its tags.
type Field struct {
	Key, Help     string
	Range, Search string
	Choices       []string
	Or            string // the key that this one takes the place of, and the reverse
	Dimension     string // of a number that may be typed with a unit
	File          bool   // any text but a choice is the path of a file
	Grid          bool   // it sets how finely the search simulates, and so leaves the task as it is
	Value         any    // its value in the struct that it was read from

	member int // of a Group
	index  []int
}

// A Group is several structs whose settings count as those of one. It serves wherever a settings struct does.
type Group []any

// Fields lists the settings of the struct s, in order.
func Fields(s any) []Field {
	var fields []Field
	if group, ok := s.(Group); ok {
		for i, member := range group {
			for _, field := range Fields(member) {
				field.member = i
				fields = append(fields, field)
			}
		}
		return fields
	}
	value := reflect.Indirect(reflect.ValueOf(s))
	tagged, known := fieldsOfType.Load(value.Type())
	if !known {
		tagged = readTags(value.Type())
		fieldsOfType.Store(value.Type(), tagged)
	}
	fields = slices.Clone(tagged.([]Field))
	for i, f := range fields {
		fields[i].Value, fields[i].Choices = value.FieldByIndex(f.index).Interface(), slices.Clone(f.Choices)
	}
	return fields
}

// fieldsOfType spares a vector of many environments from reading the same tags for each.
var fieldsOfType sync.Map

// readTags returns the fields of a struct type, without values.
func readTags(t reflect.Type) (fields []Field) {
	for _, f := range reflect.VisibleFields(t) {
		key := f.Tag.Get("toml")
		if f.Anonymous || !f.IsExported() || key == "-" {
			continue
		}
		if key == "" {
			key = strings.ToLower(wordBreak.ReplaceAllString(f.Name, "${1}_${2}"))
		}
		field := Field{
			Key: key, Help: f.Tag.Get("help"), Range: f.Tag.Get("range"), Search: f.Tag.Get("search"),
			File: f.Tag.Get("file") == "true", index: f.Index,
		}
		field.Or, field.Dimension = f.Tag.Get("or"), f.Tag.Get("si")
		field.Grid = f.Tag.Get("grid") == "true"
		if choices := f.Tag.Get("choices"); choices != "" {
			field.Choices = strings.Split(choices, ",")
		}
		fields = append(fields, field)
	}
	for _, f := range fields {
		if i := indexOf(fields, f.Or); i >= 0 {
			fields[i].Or = f.Key
		}
	}
	return fields
}

func indexOf(fields []Field, key string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
}

// IsZero reports whether the setting is 0, false or empty.
func (f Field) IsZero() bool { return reflect.ValueOf(f.Value).IsZero() }

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// Of returns every setting of the struct s.
func Of(s any) Values {
	values := Values{}
	for _, f := range Fields(s) {
		values[f.Key] = f.Value
	}
	return values
}

// Apply returns the struct s with the given values in place. An unknown key or an invalid value is
// an error that names the key, after the prefix (such as "env.").
func Apply[S any](s S, prefix string, values Values) (S, error) {
	fields := Fields(s)
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = prefix + f.Key
	}
	for _, key := range values.Keys() {
		i := slices.Index(keys, prefix+strings.ToLower(key))
		if i < 0 {
			return s, input.Unknown("setting", prefix+key, keys)
		}
		value, err := fields[i].Convert(values[key])
		if err != nil {
			return s, input.Errorf("%s: %w", keys[i], err)
		}
		s, fields[i].Value = fields[i].set(s, value).(S), value
	}
	for _, f := range fields {
		i := indexOf(fields, f.Or)
		switch {
		case i < 0 || values[f.Key] == nil:
		case values[f.Or] == nil:
			s = fields[i].set(s, reflect.Zero(reflect.TypeOf(fields[i].Value)).Interface()).(S)
		case !f.IsZero() && !fields[i].IsZero():
			return s, input.Errorf("give %s%s or %s%s, not both", prefix, f.Key, prefix, f.Or)
		}
	}
	return s, nil
}

// set returns a copy of s with a value in this field.
func (f Field) set(s, value any) any {
	if group, ok := s.(Group); ok {
		group = slices.Clone(group)
		group[f.member] = f.set(group[f.member], value)
		return group
	}
	changed := reflect.New(reflect.TypeOf(s)).Elem()
	changed.Set(reflect.ValueOf(s))
	changed.FieldByIndex(f.index).Set(reflect.ValueOf(value))
	return changed.Interface()
}

// Check reports the first field of the struct s that its own tags forbid.
func Check[S any](s S, prefix string) error {
	_, err := Apply(s, prefix, Of(s))
	return err
}
