package protocol

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/task/belt"
)

// A File is a protocol with what it was made for.
type File struct {
	Protocol lattice.Protocol
	Problem  task.Problem // a gyroscope with its defaults, where the file is silent
	Belt     belt.Belt    // what a waveform has; a protocol leaves it open
	Units    *Units       // nil if no atom and wavelength are known
	Control  string       // that it was made with: Discrete, Continuous, or empty if that is not known
	Command  string       // that made it
	Warnings []string     // what reading it had to assume
}

// The values of File.Control.
const (
	Discrete   = "discrete"
	Continuous = "continuous"
)

// controlOf returns the control that a protocol's rows show: Discrete if their rates are only −r, 0 and r.
// The samples of a waveform straddle its steps, so they can show Discrete but never Continuous.
func controlOf(p lattice.Protocol) string {
	speeds, fastest := make([]float64, len(p.Times)-1), 0.0
	for i := range speeds {
		speeds[i] = math.Abs(p.Phases[i+1]-p.Phases[i]) / (p.Times[i+1] - p.Times[i])
		fastest = max(fastest, speeds[i])
	}
	const rounding = 1e-3
	if slices.ContainsFunc(speeds, func(v float64) bool { return min(v, fastest-v) > rounding*fastest }) {
		return Continuous
	}
	return Discrete
}

var (
	protocolLayout = []string{"time", "phase"}
	waveformLayout = []string{"time_s", "phase", "phase_y?", "frequency_hz?", "frequency_y_hz?"}
)

// Write saves f as CSV, in recoil units.
func (f File) Write(w io.Writer) error {
	out := table.NewWriter(w)
	f.writeNotes(out, f.Protocol.Times, 1)
	out.Columns(protocolLayout, f.Protocol.Times, f.Protocol.Phases)
	return out.Flush()
}

// Read reads a protocol as [File.Write] or a [Waveform] saves it. Errors call the file name.
func Read(r io.Reader, name string) (File, error) {
	f, _, err := ReadWith(r, name, Overrides{})
	return f, err
}

// ReadWith is Read with some of the file's notes overridden. It returns a sentence for each value that this changed.
func ReadWith(r io.Reader, name string, o Overrides) (f File, changes []string, err error) {
	t, err := readTable(bufio.NewReader(r), name)
	if err != nil {
		return File{}, nil, err
	}
	n, err := readNotes(t, o.Task)
	if err != nil {
		return File{}, nil, err
	}
	s, o := newSamples(t, n), o.settled(n.task)
	if err := s.checkEnd(); err != nil {
		return File{}, nil, err
	}
	warnings, err := s.unwrap()
	if err != nil {
		return File{}, nil, err
	}
	f = File{Control: n.control(), Command: n.values["command"], Warnings: append(n.warnings, warnings...)}
	if f.Units, changes, err = o.units(s); err != nil {
		return File{}, nil, err
	}
	resolved, changed, err := o.settings(n, f.Units)
	if err != nil {
		return File{}, nil, err
	}
	f.Protocol = lattice.Protocol{Times: s.times, Phases: s.phases}
	if s.inSeconds {
		f.Protocol.Times = floats.ScaleTo(make([]float64, len(s.times)), f.Units.Recoil(), s.times)
	}
	if row, err := f.Protocol.Check(); err != nil {
		return File{}, nil, t.Errorf(row, "%v", err)
	}
	if err := f.readBelt(s, task.ConditionsOf(resolved)); err != nil {
		return File{}, nil, err
	}
	if f.Problem, err = task.New(n.task, f.Protocol.Duration(), settings.Of(resolved)); err != nil {
		return File{}, nil, fmt.Errorf("%s: %w", name, err)
	}
	if shown := controlOf(f.Protocol); f.Control == "" && (shown == Discrete || !s.inSeconds) {
		f.Control = shown
	}
	if !n.has("task") && !slices.ContainsFunc(settings.Of(resolved).Keys(), n.has) {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s has no notes on its physics, and is given %s",
			name, describe(f.Problem)))
	}
	return f, append(changes, changed...), nil
}

// describe lists the task, its main settings, and any other that is not its default.
func describe(p task.Problem) string {
	parts := []string{"the task " + p.Name}
	always := []string{"sigma_p", "depth", "belt_speed", "readout"}
	if p.BeltSpeed > 0 {
		always = append(always, "omega", "belt_acceleration")
	}
	unusual := unusualSettings(p)
	for _, field := range settings.Fields(p.Settings()) {
		if unusual[field.Key] != nil || slices.Contains(always, field.Key) {
			parts = append(parts, fmt.Sprintf("env.%s = %v", field.Key, field.Value))
		}
	}
	return strings.Join(parts, ", ")
}

// unusualSettings returns those that are not the task's defaults.
func unusualSettings(p task.Problem) settings.Values {
	defaults, _ := task.Settings(p.Name) // a problem's task is registered
	return settings.Of(p.Settings()).Without(settings.Of(defaults))
}
