package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gyrogym/gyrogym/internal/input"
)

// maxFileBytes is far above any settings file, and low enough for the parser to be quick on anything.
const maxFileBytes = 64 << 10

// ReadFile reads a TOML file, as [Read] does, and refuses one without any setting.
func ReadFile(path string) (Values, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	defer file.Close()
	values, err := Read(file, path)
	if err == nil && len(values) == 0 { // as a failed export leaves it
		return nil, input.Errorf("%s: the file holds no settings", path)
	}
	return values, err
}

// Read reads up to 64 KiB of TOML. The key rate of the section [agent] becomes "agent.rate", in lower case.
// Errors start with name.
func Read(r io.Reader, name string) (Values, error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, maxFileBytes+1))
	if err != nil {
		return nil, input.Errorf("%s: %w", name, err)
	}
	if len(data) > maxFileBytes {
		return nil, input.Errorf("%s: a settings file holds at most %d KiB", name, maxFileBytes>>10)
	}
	var tree map[string]any
	if err := toml.Unmarshal(data, &tree); err != nil {
		return nil, input.Errorf("%s: %s", name, explain(err, data))
	}
	values := Values{}
	if err := flatten(values, "", tree); err != nil {
		return nil, input.Errorf("%s: %w", name, err)
	}
	return values, nil
}

func flatten(dst Values, prefix string, tree map[string]any) error {
	for key, value := range tree {
		key = prefix + strings.ToLower(key)
		if branch, ok := value.(map[string]any); ok {
			if err := flatten(dst, key+".", branch); err != nil {
				return err
			}
			continue
		}
		if _, twice := dst[key]; twice {
			return fmt.Errorf("%s is given twice", key)
		}
		dst[key] = value
	}
	return nil
}

var (
	decimalComma = regexp.MustCompile(`=\s*[-+]?\d+,\d`)
	oddSpace     = regexp.MustCompile(`^[^#]*[^\PZ ]`)
	bareWord     = regexp.MustCompile(`=\s*[\pL“”‘’]`)
)

// explain names the line of a syntax error, and the cure for the usual ones.
func explain(err error, data []byte) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	syntax, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return message
	}
	row, _ := syntax.Position()
	lines := bytes.Split(data, []byte("\n"))
	line := bytes.Trim(lines[max(0, min(row, len(lines))-1)], " \t\r")
	switch {
	case bytes.ContainsRune(line, '\r'):
		message = "its lines end in CR alone: save the file with LF or CRLF"
	case oddSpace.Match(line):
		message = "it has a no-break space or the like, as pasted text may: type a plain space"
	case decimalComma.Match(line):
		message = "write a number with a decimal point, and a list in [brackets]"
	case bareWord.Match(line):
		message += `; text goes in "straight quotes", and true and false are in lower case`
	case !bytes.ContainsAny(line, "=["):
		message += "; a line is KEY = VALUE, a [section] or a # comment"
	}
	return fmt.Sprintf("line %d, %.60q: %s", row, line, message)
}

// Write writes the values as TOML that [Read] reads back, a section for each first part of a key.
func (v Values) Write(w io.Writer) error {
	tree := map[string]any{}
	for key, value := range v {
		name, rest, inSection := strings.Cut(key, ".")
		if !inSection {
			tree[key] = value
			continue
		}
		section, _ := tree[name].(Values)
		tree[name] = section.With("", Values{rest: value})
	}
	return toml.NewEncoder(w).Encode(tree)
}
