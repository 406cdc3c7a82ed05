package lattice

import (
	"io"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/settings"
)

// A File is a protocol with what it was made for.
type File struct {
	Protocol Protocol
	Physics  Physics // the paper's, where the file is silent
	Command  string  // that made it
}

// Write saves f as CSV.
func (f File) Write(w io.Writer) error {
	out := table.NewWriter(w)
	for _, field := range settings.Fields(f.Physics) {
		out.Note(field.Key, field.Value)
	}
	if f.Command != "" {
		out.Note("command", f.Command)
	}
	out.Row("time", "phase")
	for i, t := range f.Protocol.Times {
		out.Row(t, f.Protocol.Phases[i])
	}
	return out.Flush()
}

// Read reads a protocol file. Errors call it name.
func Read(r io.Reader, name string) (File, error) {
	t, err := table.Read(r, name, []string{"time", "phase"})
	if err != nil {
		return File{}, err
	}
	f := File{Protocol: Protocol{t.Columns[0], t.Columns[1]}, Physics: Paper()}
	if row, err := f.Protocol.Check(); err != nil {
		return File{}, t.Errorf(row, "%v", err)
	}
	keys := settings.Of(f.Physics).Keys()
	for _, note := range t.Notes {
		if key := strings.TrimPrefix(note.Key, "env."); key == "command" {
			f.Command = note.Value
		} else if slices.Contains(keys, key) {
			if f.Physics, err = settings.Apply(f.Physics, "", settings.Values{key: note.Value}); err != nil {
				return File{}, input.Errorf("%s:%d: %w", name, note.Line, err)
			}
		}
	}
	return f, nil
}
