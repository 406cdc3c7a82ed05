package protocol

import (
	"cmp"
	"fmt"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
)

// Overrides take the place of a file's notes. Their keys have no "env." prefix.
type Overrides struct {
	Task string
	// Like is the settings of an environment of that task. The file takes its packet and its read-out, and whatever
	// else sets it apart from the defaults of the file's own task.
	Like settings.Values
	// Apparatus comes next, unless it is nil: it returns those of an apparatus's settings that apply to a task.
	Apparatus func(defaults settings.Group) settings.Values
	// Settings come last. They, and the apparatus's, may have units, and may be those of a [Laboratory].
	Settings settings.Values
	// These stand in for a laboratory's settings. A waveform keeps its seconds and phases under another atom or
	// wavelength.
	Atom, Wavelength, Cycle string
}

// settled returns o with the apparatus among its settings, and a laboratory's moved from there to their fields.
func (o Overrides) settled(taskName string) Overrides {
	var described settings.Values
	if o.Apparatus != nil {
		defaults, _ := task.Settings(taskName) // the notes were read by them
		described = o.Apparatus(settings.Group{defaults, Laboratory{}})
	}
	o.Settings = described.With("", o.Settings)
	for key, field := range map[string]*string{"atom": &o.Atom, "wavelength": &o.Wavelength, "cycle": &o.Cycle} {
		if value, ok := o.Settings[key]; ok {
			*field = cmp.Or(*field, settings.Text(value))
			delete(o.Settings, key)
		}
	}
	return o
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
		units, err = Laboratory{Cycle: o.Cycle}.Units()
		return units, nil, err
	}
	if cycle := cmp.Or(o.Cycle, s.cycle()); cycle != "" {
		if units.Cycle, err = parseCycle(cycle); err != nil && o.Cycle == "" {
			return nil, nil, fmt.Errorf("%s: %w", s.Name, err)
		} else if err != nil {
			return nil, nil, err
		}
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
	c.Trap *= rate
	c.MeanField *= rate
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
	if values, err = InRecoilUnits(n.settings, values.With("", o.Settings), units); err != nil {
		return nil, nil, err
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
