package lattice

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/settings"
)

const formatVersion = 1

// lastRowFormat is the note that shows when a file is cut off. It stands at the top, where a cut leaves it.
const lastRowFormat = "%d at time %v with phase %v"

// writeNotes takes the times as the file will have them.
func (f File) writeNotes(out *table.Writer, times []float64) {
	out.Note("format_version", formatVersion)
	for _, field := range settings.Fields(f.Physics) {
		out.Note(field.Key, field.Value)
	}
	if f.Control != "" {
		out.Note("control", f.Control)
	}
	if f.Units != nil {
		out.Note("atom", f.Units.Atom)
		out.Note("wavelength", fmt.Sprintf("%.12gnm", f.Units.Wavelength*1e9))
	}
	if f.Command != "" {
		out.Note("command", f.Command)
	}
	if rows := len(times); rows > 0 {
		out.Note("last_row", fmt.Sprintf(lastRowFormat, rows, times[rows-1], f.Protocol.Phases[rows-1]))
	}
}

// notes are what a file says besides its rows.
type notes struct {
	values  map[string]string // by key, a user's own too
	physics Physics
	fields  []settings.Field // of the physics
}

func readNotes(t *table.Table) (*notes, error) {
	n := &notes{values: map[string]string{}, physics: Paper(), fields: settings.Fields(Paper())}
	for _, note := range t.Notes {
		if err := n.add(note); err != nil {
			return nil, input.Errorf("%s, line %d: %w", t.Name, note.Line, err)
		}
	}
	return n, nil
}

func (n *notes) has(key string) bool { return n.values[key] != "" }

// number is 0 for a note that is missing or no number.
func (n *notes) number(key string) float64 {
	x, _ := strconv.ParseFloat(table.Respell(n.values[key]), 64)
	return x
}

// control is empty for a user's own note, such as "control = PID".
func (n *notes) control() string {
	if control := strings.ToLower(n.values["control"]); control == Discrete || control == Continuous {
		return control
	}
	return ""
}

var underscores = strings.NewReplacer(" ", "_", "-", "_")

func (n *notes) add(note table.Note) (err error) {
	key, prefixed := strings.CutPrefix(underscores.Replace(note.Key), "env.")
	value, _, _ := strings.Cut(note.Value, " # ")
	value = strings.Trim(value, `"'“”‘’ `)
	isSetting := slices.ContainsFunc(n.fields, func(f settings.Field) bool { return f.Key == key })
	meant := n.meant(key, value)
	if note.Unsigned && meant == "" && !quantity.MatchString(value) {
		return nil // prose, such as "# depth scan"
	}
	earlier, twice := n.values[key]
	if twice && earlier != value && (isSetting || key == "atom" || key == "wavelength") {
		return input.Errorf("%s is given twice, as %s and as %s", key, earlier, value)
	}
	n.values[key] = value
	switch {
	case key == "command":
		n.values[key] = note.Value
	case key == "format_version":
		if version := n.number(key); !(version > 0 && version <= formatVersion) {
			return input.Errorf("this release reads format_version %d, not %q", formatVersion, value)
		}
	case !isSetting && meant != "":
		// A user's own notes are welcome, but a mistyped setting would silently change the physics.
		return input.Errorf("unknown setting %q: did you mean %q? Give a note of your own another name",
			note.Key, meant)
	case isSetting || prefixed && key != "control":
		n.physics, err = settings.Apply(n.physics, "", settings.Values{key: table.Respell(value)})
	}
	return err
}

// quantity matches a number, perhaps with a unit, or an isotope.
var quantity = regexp.MustCompile(`^\S{0,3}[0-9]`)

// meant returns the setting that a key resembles, if the value would suit that setting.
func (n *notes) meant(key, value string) string {
	key, _, _ = strings.Cut(symbols.Replace(key), "(")
	key = strings.TrimRight(key, "_")
	for _, field := range n.fields {
		if !resembles(key, field.Key) {
			continue
		}
		if _, err := field.Convert(table.Respell(value)); err == nil {
			return field.Key
		}
	}
	return ""
}

var symbols = strings.NewReplacer("σ", "sigma", "ω", "omega", "₀", "", "_0", "", "[", "(")

func resembles(typed, valid string) bool {
	letters := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
	return len(typed) <= 2*len(valid) &&
		(levenshtein.ComputeDistance(typed, valid) <= len(valid)/3 || slices.Equal(letters(typed), letters(valid)))
}
