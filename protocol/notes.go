package protocol

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/rotation"
)

// formatVersion is the latest. A file says 1 for as long as that version has all of its settings.
const formatVersion = 2

// firstKeys are the settings of format version 1, which has only the default task. In a file of that version, any
// other key is a note of the user's own.
var firstKeys = []string{
	"depth", "sigma_p", "omega", "belt_speed", "belt_acceleration", "belt_cycles", "readout", "resolution",
	"omega_range", "depth_error", "over", "reject_tilt",
}

// defaultTask is that of a file that names none.
const defaultTask = rotation.Name

func isNew(key string) bool { return !slices.Contains(firstKeys, key) }

// fieldsOf returns the settings that a format version has.
func fieldsOf(group settings.Group, version int) []settings.Field {
	return slices.DeleteFunc(settings.Fields(group), func(f settings.Field) bool {
		return version == 1 && isNew(f.Key)
	})
}

// lastRowFormat is the note that shows when a file is cut off. It stands at the top, where a cut leaves it.
const lastRowFormat = "%d at time %v with phase %v"

// writeNotes takes the times as the file will have them, and the least version that the rest of the file needs.
func (f File) writeNotes(out *table.Writer, times []float64, version int) {
	p := f.Problem
	laboratory := f.Units.Laboratory()
	if laboratory.Cycle != "" {
		version = formatVersion
	}
	if p.Name != defaultTask || p.BeltSpeed == 0 || slices.ContainsFunc(unusualSettings(p).Keys(), isNew) {
		version = formatVersion
	}
	out.Note("format_version", version)
	if version > 1 {
		out.Note("task", p.Name)
	}
	for _, field := range fieldsOf(p.Settings(), version) {
		out.Note(field.Key, field.Value)
	}
	if f.Control != "" {
		out.Note("control", f.Control)
	}
	for _, field := range settings.Fields(laboratory) {
		if !field.IsZero() {
			out.Note(field.Key, field.Value)
		}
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
	values   map[string]string // by key, a user's own too
	version  int               // 0 if the file does not say
	ownTask  string
	task     string // in force
	settings settings.Group
	fields   []settings.Field // those of the settings that the file's version has
	warnings []string
}

// readNotes reads them for another task than the file's own, if one is named.
func readNotes(t *table.Table, otherTask string) (*notes, error) {
	n := &notes{values: map[string]string{}, ownTask: defaultTask}
	each := func(read func(table.Note) error) error {
		for _, note := range t.Notes {
			if err := read(note); err != nil {
				return input.Errorf("%s, line %d: %w", t.Name, note.Line, err)
			}
		}
		return nil
	}
	// The version says whether there is a task, and the task which notes are settings.
	if err := each(n.readVersion); err != nil {
		return nil, err
	}
	err := each(func(note table.Note) error { return n.readTask(note, otherTask == "") })
	if err != nil {
		return nil, err
	}
	n.task = cmp.Or(otherTask, n.ownTask)
	if n.settings, err = task.Settings(n.task); err != nil {
		return nil, err
	}
	n.fields = fieldsOf(n.settings, n.version)
	return n, each(n.add)
}

func (n *notes) readVersion(note table.Note) error {
	key, value, _ := parse(note)
	if key != "format_version" {
		return nil
	}
	version, _ := strconv.ParseFloat(table.Respell(value), 64)
	if version != 1 && version != formatVersion {
		return input.Errorf("this release reads format_version 1 and %d, not %q", formatVersion, value)
	}
	n.version = int(version)
	return nil
}

func (n *notes) readTask(note table.Note, needed bool) error {
	key, value, _ := parse(note)
	prose := n.version == 0 && strings.Contains(value, " ")
	if key != "task" || n.version == 1 || prose {
		return nil
	}
	names := task.Names()
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, value) }); i >= 0 {
		value = names[i]
	} else if note.Unsigned {
		return nil
	} else if needed {
		return input.Errorf("%w A task of your own needs the program that registers it",
			input.Unknown("task", value, names))
	}
	if n.has(key) && value != n.ownTask {
		return input.Errorf("task is given twice, as %s and as %s", n.ownTask, value)
	}
	n.ownTask, n.values[key] = value, value
	return nil
}

func (n *notes) has(key string) bool { return n.values[key] != "" }

// number is 0 for a note that is missing or no number.
func (n *notes) number(key string) float64 {
	x, _ := strconv.ParseFloat(table.Respell(n.values[key]), 64)
	return x
}

// cycle is empty where a note of that name is the user's own, such as the number of a shot.
func (n *notes) cycle() string {
	text := n.values["cycle"]
	if _, err := parseCycle(text); n.version > 1 || n.version == 0 && err == nil && strings.HasSuffix(text, "s") {
		return text
	}
	return ""
}

// control is empty for a user's own note, such as "control = PID".
func (n *notes) control() string {
	if control := strings.ToLower(n.values["control"]); control == Discrete || control == Continuous {
		return control
	}
	return ""
}

var underscores = strings.NewReplacer(" ", "_", "-", "_")

// parse tidies a note, and reports whether its key had the prefix of a setting.
func parse(note table.Note) (key, value string, prefixed bool) {
	key, prefixed = strings.CutPrefix(underscores.Replace(note.Key), "env.")
	value, _, _ = strings.Cut(note.Value, " # ")
	return key, strings.Trim(value, `"'“”‘’ `), prefixed
}

func (n *notes) add(note table.Note) error {
	key, value, prefixed := parse(note)
	isSetting := slices.ContainsFunc(n.fields, func(f settings.Field) bool { return f.Key == key })
	isUnit := key == "atom" || key == "wavelength" || key == "cycle" && n.version > 1
	meant := n.meant(key, value)
	if key == "task" || note.Unsigned && meant == "" && !quantity.MatchString(value) {
		return nil // prose, such as "# depth scan"
	}
	earlier, twice := n.values[key]
	if twice && earlier != value && (isSetting || isUnit) {
		return input.Errorf("%s is given twice, as %s and as %s", key, earlier, value)
	}
	n.values[key] = value
	switch {
	case key == "command":
		n.values[key] = note.Value
	case isUnit:
	case !isSetting && meant != "" && n.version == 0 && isNew(meant):
		// Before that setting came, this was a file that opened.
		n.warnings = append(n.warnings, fmt.Sprintf("the note %s is taken for one of your own, and not for env.%s",
			note.Key, meant))
	case !isSetting && meant != "":
		// A user's own notes are welcome, but a mistyped setting would silently change the physics.
		return input.Errorf("unknown setting %q: did you mean %q? Give a note of your own another name",
			note.Key, meant)
	case isSetting && meant == "" && !prefixed && n.version == 0 && isNew(key):
		delete(n.values, key)
		n.warnings = append(n.warnings, fmt.Sprintf("the note %s = %s is taken for one of your own: "+
			"env.%[1]s takes no such value", key, value))
	case isSetting || prefixed && key != "control":
		changed, err := settings.Apply(n.settings, "", settings.Values{key: table.Respell(value)})
		n.settings = changed
		return err
	}
	return nil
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
