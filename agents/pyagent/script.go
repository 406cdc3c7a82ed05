package pyagent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/python"
	"github.com/gyrogym/gyrogym/settings"
)

func init() { agents.RegisterFiles(".py", load) }

const interpreter = "python3"

// A script is an agent's file, with what _signature.py says of it.
type script struct {
	Summary  string
	Settings []keyword
	Fixed    []string // keywords whose defaults are known only once the script runs
	Error    string

	path   string
	source []byte
}

type keyword struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	List    string `json:"list"` // "list" or "tuple", if it is one
	Default any    `json:"default"`
	Value   any    `json:"value"`
}

func (k keyword) key() string { return strings.ToLower(k.Name) }

func load(path string, source []byte) (*agents.Entry, error) {
	s := &script{path: path, source: source}
	if err := s.describe(); err != nil {
		return nil, err
	}
	defaults, err := s.defaults()
	if err != nil {
		return nil, input.Errorf("%s: %w", path, err)
	}
	entry := &agents.Entry{Name: path, Summary: s.Summary, Source: source, Probe: s.probe}
	if entry.Summary == "" {
		entry.Summary = "a Python agent"
	}
	if len(s.Fixed) > 0 {
		entry.Summary += "\nNot settings, as their defaults are no plain values: " + strings.Join(s.Fixed, ", ") + "."
	}
	entry.Resolve = func(values settings.Values) (any, error) { return settings.Apply(defaults, "agent.", values) }
	entry.New = func(spec env.Spec, values settings.Values, rng *rand.Rand) (agents.Agent, error) {
		resolved, err := entry.Resolve(values)
		if err != nil {
			return nil, err
		}
		keywords := slices.Clone(s.Settings)
		for i, field := range settings.Fields(resolved) {
			keywords[i].Value = field.Value
		}
		return &agent{script: s, keywords: keywords, spec: spec, rng: rng}, nil
	}
	return entry, nil
}

func (s *script) describe() error {
	program, err := python.Source.ReadFile("src/gyrogym/_signature.py")
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	command := exec.Command(interpreter, "-I", "-S", "-c", string(program))
	command.Stdin, command.Stderr = bytes.NewReader(s.source), &complaint
	description, err := command.Output()
	if err == nil {
		err = json.Unmarshal(description, s)
	}
	if err != nil {
		return fmt.Errorf("%s needs Python 3.10 or later on PATH: %w %s", s.path, err, &complaint)
	}
	if s.Error != "" {
		return input.Errorf("%s: %s", s.path, s.Error)
	}
	return nil
}

var types = map[string]struct {
	reflect.Type
	help string
}{
	"bool":    {reflect.TypeFor[bool](), "true or false"},
	"int":     {reflect.TypeFor[int](), "a whole number"},
	"float":   {reflect.TypeFor[float64](), "a number"},
	"str":     {reflect.TypeFor[string](), "text"},
	"literal": {reflect.TypeFor[string](), "any Python literal"},
}

// defaults returns a settings struct with a field for each keyword.
func (s *script) defaults() (any, error) {
	var fields []reflect.StructField
	values := settings.Values{}
	for i, k := range s.Settings {
		if _, taken := values[k.key()]; taken {
			return nil, fmt.Errorf("two keywords of train would be the setting agent.%s", k.key())
		}
		values[k.key()] = k.Default
		kind := types[k.Type]
		if k.List != "" {
			kind.Type, kind.help = reflect.SliceOf(kind.Type), "a list, each item "+kind.help
		}
		tag := reflect.StructTag(fmt.Sprintf("toml:%q help:%q", k.key(), kind.help))
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Keyword", i), Type: kind.Type, Tag: tag})
	}
	return settings.Apply(reflect.Zero(reflect.StructOf(fields)).Interface(), "agent.", values)
}

// probe imports the script, and calls nothing.
func (s *script) probe(ctx context.Context) error {
	a := &agent{script: s}
	defer a.Close()
	return a.launch(ctx, job{})
}
