package lattice

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/settings"
)

// A File is a protocol with what it was made for.
type File struct {
	Protocol Protocol
	Physics  Physics // the paper's, where the file is silent
	Units    *Units  // nil if no atom and wavelength are known
	Command  string  // that made it
}

const formatVersion = 1

// Write saves f as CSV, in recoil units.
func (f File) Write(w io.Writer) error {
	out := table.NewWriter(w)
	f.writeNotes(out)
	out.Columns([]string{"time", "phase"}, f.Protocol.Times, f.Protocol.Phases)
	return out.Flush()
}

func (f File) writeNotes(out *table.Writer) {
	out.Note("format_version", formatVersion)
	for _, field := range settings.Fields(f.Physics) {
		out.Note(field.Key, field.Value)
	}
	if f.Units != nil {
		out.Note("atom", f.Units.Atom)
		out.Note("wavelength", fmt.Sprintf("%.12gnm", f.Units.Wavelength*1e9))
	}
	if f.Command != "" {
		out.Note("command", f.Command)
	}
}

// Read reads a protocol as [File.Write] or a [Waveform] saves it. Errors call the file name.
func Read(r io.Reader, name string) (File, error) {
	f, _, err := ReadWith(r, name, nil)
	return f, err
}

// ReadWith is Read with some of the file's notes overridden: the keys of [Physics], "atom" and "wavelength".
// It returns a sentence for each value that this changed. Times in seconds are converted for the atom that results.
func ReadWith(r io.Reader, name string, overrides settings.Values) (f File, changes []string, err error) {
	text, err := asText(bufio.NewReader(r), name)
	if err != nil {
		return File{}, nil, err
	}
	t, err := table.Read(text, name, []string{"time_s", "phase"}, []string{"time", "phase"})
	if err != nil {
		return File{}, nil, err
	}
	f = File{Protocol: Protocol{t.Columns[0], t.Columns[1]}, Physics: Paper()}
	notes, err := f.readNotes(t)
	if err != nil {
		return File{}, nil, err
	}
	if changes, err = f.override(name, notes, overrides); err != nil {
		return File{}, nil, err
	}
	if inSeconds := t.Layout == 0; inSeconds {
		if f.Units == nil {
			return File{}, nil, input.Errorf("%s has times in seconds but no atom and wavelength: give --atom and --wavelength", name)
		}
		floats.Scale(f.Units.Recoil(), f.Protocol.Times)
	}
	if row, err := f.Protocol.Check(); err != nil {
		return File{}, nil, t.Errorf(row, "%v", err)
	}
	return f, changes, nil
}

// readNotes sets the physics and the command, and returns all the notes by key.
func (f *File) readNotes(t *table.Table) (map[string]string, error) {
	notes := map[string]string{}
	for _, note := range t.Notes {
		if err := f.readNote(note, notes); err != nil {
			return nil, input.Errorf("%s, line %d: %w", t.Name, note.Line, err)
		}
	}
	f.Command = notes["command"]
	return notes, nil
}

func (f *File) readNote(note table.Note, notes map[string]string) (err error) {
	key, isSetting := strings.CutPrefix(strings.NewReplacer(" ", "_", "-", "_").Replace(note.Key), "env.")
	value, _, _ := strings.Cut(note.Value, " # ")
	value = strings.Trim(value, `"' `)
	// A user's own notes are welcome, but a mistyped setting would silently change the physics.
	isSetting = isSetting || slices.ContainsFunc(settings.Of(f.Physics).Keys(), func(valid string) bool { return resembles(key, valid) })
	if earlier, twice := notes[key]; twice && earlier != value && (isSetting || key == "atom" || key == "wavelength") {
		return input.Errorf("%s is given twice, as %s and as %s", key, earlier, value)
	}
	switch notes[key] = value; {
	case key == "command":
		notes[key] = note.Value
	case key == "format_version":
		if version, err := strconv.Atoi(value); err != nil || version > formatVersion {
			return input.Errorf("this release reads format_version %d, not %q", formatVersion, value)
		}
	case isSetting:
		f.Physics, err = settings.Apply(f.Physics, "", settings.Values{key: strings.Replace(value, ",", ".", 1)})
	}
	return err
}

func resembles(typed, valid string) bool {
	return len(typed) <= 2*len(valid) && (levenshtein.ComputeDistance(typed, valid) <= len(valid)/3 ||
		slices.Equal(slices.Sorted(slices.Values([]byte(typed))), slices.Sorted(slices.Values([]byte(valid)))))
}

// override applies the overrides, and sets the units.
func (f *File) override(name string, notes map[string]string, overrides settings.Values) (changes []string, err error) {
	physics := settings.Values{}.With("", overrides)
	units := map[string]string{"atom": notes["atom"], "wavelength": notes["wavelength"]}
	for key := range units {
		if value, given := physics[key]; given {
			units[key] = fmt.Sprint(value)
			delete(physics, key)
		}
	}
	before := settings.Of(f.Physics)
	if f.Physics, err = settings.Apply(f.Physics, "env.", physics); err != nil {
		return nil, err
	}
	changed := settings.Of(f.Physics).Without(before)
	for _, key := range changed.Keys() {
		changes = append(changes, fmt.Sprintf("using env.%s = %v in place of the protocol's %v", key, changed[key], before[key]))
	}
	unitsGiven := len(physics) < len(overrides)
	if !unitsGiven && (units["atom"] == "" || units["wavelength"] == "") {
		return changes, nil
	}
	if f.Units, err = ParseUnits(units["atom"], units["wavelength"]); err != nil && !unitsGiven {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return nil, err
	}
	if own, err := ParseUnits(notes["atom"], notes["wavelength"]); err == nil && own.String() != f.Units.String() {
		changes = append(changes, fmt.Sprintf("using %v in place of the protocol's %v", f.Units, own))
	}
	return changes, nil
}
