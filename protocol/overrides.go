package protocol

import (
	"cmp"
	"fmt"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// Overrides take the place of a file's notes. Their keys have no "env." prefix.
type Overrides struct {
	Task string
	// Like is the settings of an environment of that task. The file takes its packet and its read-out, and whatever
	// else sets it apart from the defaults of the file's own task.
	Like settings.Values
	// Settings come last. A [lattice.Parameter]'s may be text with a unit, as for [ParseQuantity].
	Settings settings.Values
	// A waveform keeps its seconds and phases under another atom or wavelength.
	Atom, Wavelength string
}

// units returns those in force, or nil. It converts a waveform's notes to them.
func (o Overrides) units(s *samples) (units *Units, changes []string, err error) {
	atom, wavelength := cmp.Or(o.Atom, s.values["atom"]), cmp.Or(o.Wavelength, s.values["wavelength"])
	units, err = ParseUnits(atom, wavelength)
	switch {
	case err == nil:
	case o.Atom != "" || o.Wavelength != "":
		return nil, nil, err
	case atom != "" && wavelength != "":
		return nil, nil, fmt.Errorf("%s: %w", s.Name, err)
	case s.inSeconds:
		return nil, nil, input.Errorf("%s has times in seconds but no atom and wavelength: "+
			"give --atom and --wavelength", s.Name)
	default:
		return nil, nil, nil
	}
	own, _ := ParseUnits(s.values["atom"], s.values["wavelength"]) // nil if the notes have none
	if own == nil || own.String() == units.String() {
		return units, nil, nil
	}
	changes = []string{fmt.Sprintf("using %v in place of the protocol's %v", units, own)}
	if !s.inSeconds {
		return units, changes, nil
	}
	converted := keepSeconds(task.ConditionsOf(s.settings), own, units)
	for _, key := range converted.Keys() {
		changes = append(changes, fmt.Sprintf("the waveform keeps its seconds and phases, which makes env.%s = %.5g",
			key, converted[key]))
	}
	s.settings, err = settings.Apply(s.settings, "env.", converted)
	return units, changes, err
}

// keepSeconds returns the settings that change if rates and accelerations stay the same in SI units.
// The depth stays in recoil energies, since the light shift of another atom or wavelength is not known.
func keepSeconds(c task.Conditions, from, to *Units) settings.Values {
	before, rate := settings.Of(c), from.Recoil()/to.Recoil()
	c.Omega *= rate
	c.OmegaRange *= rate
	c.Bandwidth *= rate
	c.Acceleration *= from.Acceleration() / to.Acceleration()
	if c.BeltSpeed > 0 {
		c.BeltSpeed *= rate
		c.BeltAcceleration *= rate * rate
	}
	return settings.Of(c).Without(before)
}

// settings returns those of the notes, with the overrides in place.
func (o Overrides) settings(n *notes, units *Units) (resolved settings.Group, changes []string, err error) {
	if n.task != n.ownTask && n.has("format_version") {
		changes = append(changes, fmt.Sprintf("using the task %s in place of the protocol's %s", n.task, n.ownTask))
	}
	usual, _ := task.Settings(n.ownTask) // none, if only the task in its place is registered
	values := o.Like.Without(settings.Of(usual))
	for _, key := range []string{"sigma_p", "readout", "resolution"} {
		if value, ok := o.Like[key]; ok {
			values[key] = value
		}
	}
	values = values.With("", o.Settings)
	for _, parameter := range []lattice.Parameter{lattice.Rotation, lattice.Acceleration} {
		key := parameter.Quantity().Key
		if text, ok := values[key].(string); ok {
			if values[key], err = ParseQuantity("env."+key, text, parameter, units); err != nil {
				return nil, nil, err
			}
		}
	}
	if resolved, err = settings.Apply(n.settings, "env.", values); err != nil {
		return nil, nil, err
	}
	before := settings.Of(n.settings)
	changed := settings.Of(resolved).Without(before)
	for _, key := range changed.Keys() {
		whose := "the default"
		if n.has(key) {
			whose = "the protocol's"
		}
		changes = append(changes,
			fmt.Sprintf("using env.%s = %v in place of %s %v", key, changed[key], whose, before[key]))
	}
	return resolved, changes, nil
}
