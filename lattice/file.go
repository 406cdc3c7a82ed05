package lattice

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/settings"
)

// A File is a protocol with what it was made for.
type File struct {
	Protocol Protocol
	Physics  Physics  // the paper's, where the file is silent
	Units    *Units   // nil if no atom and wavelength are known
	Control  string   // that it was made with: Discrete, Continuous, or empty if that is not known
	Command  string   // that made it
	Warnings []string // what reading it had to assume
}

// The values of File.Control.
const (
	Discrete   = "discrete"
	Continuous = "continuous"
)

// ControlOf returns the control that a protocol's rows show: Discrete if their rates are only −r, 0 and r.
// The samples of a waveform straddle its steps, so they can show Discrete but never Continuous.
func ControlOf(p Protocol) string {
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
	f.writeNotes(out, f.Protocol.Times)
	out.Columns(protocolLayout, f.Protocol.Times, f.Protocol.Phases)
	return out.Flush()
}

// Read reads a protocol as [File.Write] or a [Waveform] saves it. Errors call the file name.
func Read(r io.Reader, name string) (File, error) {
	f, _, err := ReadWith(r, name, nil)
	return f, err
}

// ReadWith is Read with some of the file's notes overridden: the keys of [Physics], "atom" and "wavelength".
// It returns a sentence for each value that this changed. A waveform keeps its seconds under other units.
func ReadWith(r io.Reader, name string, overrides settings.Values) (f File, changes []string, err error) {
	t, err := readTable(bufio.NewReader(r), name)
	if err != nil {
		return File{}, nil, err
	}
	n, err := readNotes(t)
	if err != nil {
		return File{}, nil, err
	}
	s := newSamples(t, n)
	if err := s.checkEnd(); err != nil {
		return File{}, nil, err
	}
	f = File{Physics: n.physics, Control: n.control(), Command: n.values["command"]}
	if f.Warnings, err = s.unwrap(); err != nil {
		return File{}, nil, err
	}
	if changes, err = f.override(s, overrides); err != nil {
		return File{}, nil, err
	}
	f.Protocol = Protocol{Times: s.times, Phases: s.phases}
	if s.inSeconds {
		f.Protocol.Times = floats.ScaleTo(make([]float64, len(s.times)), f.Units.Recoil(), s.times)
	}
	if row, err := f.Protocol.Check(); err != nil {
		return File{}, nil, t.Errorf(row, "%v", err)
	}
	if err := f.checkBelt(s); err != nil {
		return File{}, nil, err
	}
	if shown := ControlOf(f.Protocol); f.Control == "" && (shown == Discrete || !s.inSeconds) {
		f.Control = shown
	}
	if !slices.ContainsFunc(settings.Of(f.Physics).Keys(), n.has) {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s has no notes on its physics, and is given %s",
			name, describe(f.Physics)))
	}
	return f, changes, nil
}

// describe lists the main settings, and any other that is not the paper's.
func describe(ph Physics) string {
	var parts []string
	always := []string{"sigma_p", "omega", "depth", "belt_speed", "belt_acceleration", "readout"}
	unusual := settings.Of(ph).Without(settings.Of(Paper()))
	for _, field := range settings.Fields(ph) {
		if unusual[field.Key] != nil || slices.Contains(always, field.Key) {
			parts = append(parts, fmt.Sprintf("env.%s = %v", field.Key, field.Value))
		}
	}
	return strings.Join(parts, ", ")
}

// override sets the units, and then the physics.
func (f *File) override(s *samples, overrides settings.Values) (changes []string, err error) {
	physics := settings.Values{}.With("", overrides)
	units := map[string]string{"atom": s.values["atom"], "wavelength": s.values["wavelength"]}
	for key := range units {
		if value, given := physics[key]; given {
			units[key] = fmt.Sprint(value)
			delete(physics, key)
		}
	}
	unitsGiven := len(physics) < len(overrides)
	f.Units, err = ParseUnits(units["atom"], units["wavelength"])
	switch {
	case err == nil:
	case unitsGiven:
		return nil, err
	case units["atom"] != "" && units["wavelength"] != "":
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	case s.inSeconds:
		return nil, input.Errorf("%s has times in seconds but no atom and wavelength: "+
			"give --atom and --wavelength", s.Name)
	}
	own, err := ParseUnits(s.values["atom"], s.values["wavelength"])
	if err == nil && own.String() != f.Units.String() {
		changes = append(changes, fmt.Sprintf("using %v in place of the protocol's %v", f.Units, own))
		if s.inSeconds {
			f.Physics = keepSeconds(f.Physics, own.Recoil()/f.Units.Recoil())
			changes = append(changes, fmt.Sprintf("the waveform keeps its seconds and phases, which makes "+
				"env.belt_speed = %.5g, env.belt_acceleration = %.5g and env.omega = %.5g",
				f.Physics.BeltSpeed, f.Physics.BeltAcceleration, f.Physics.Omega))
		}
	}
	s.noted = f.Physics
	if f.Physics, err = settings.Apply(f.Physics, "env.", physics); err != nil {
		return nil, err
	}
	before := settings.Of(s.noted)
	changed := settings.Of(f.Physics).Without(before)
	for _, key := range changed.Keys() {
		whose := "the default"
		if s.has(key) {
			whose = "the protocol's"
		}
		changes = append(changes, fmt.Sprintf("using env.%s = %v in place of %s %v",
			key, changed[key], whose, before[key]))
	}
	return changes, nil
}

// keepSeconds returns the same rates per second, for a recoil time that is longer by a factor.
// The depth stays in recoil energies, since the light shift of another atom or wavelength is not known.
func keepSeconds(ph Physics, factor float64) Physics {
	ph.Omega *= factor
	ph.OmegaRange *= factor
	ph.BeltSpeed *= factor
	ph.BeltAcceleration *= factor * factor
	return ph
}
