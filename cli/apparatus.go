package cli

import (
	"github.com/gyrogym/gyrogym/apparatus"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// apparatusFlags describe the laboratory, for a command to embed.
type apparatusFlags struct {
	Apparatus  string `placeholder:"FILE.toml" help:"${apparatusHelp}"`
	Atom       string `placeholder:"Rb87" help:"${atomHelp}"`
	Wavelength string `placeholder:"1064nm" help:"For SI units: the wavelength of the lattice light."`
	Cycle      string `placeholder:"1s" help:"Time from one shot to the next, for a sensitivity (default: 1s)."`
}

// laboratory returns the flags that override the file, as settings.
func (f apparatusFlags) laboratory() settings.Values {
	return settings.Values{"env.atom": f.Atom, "env.wavelength": f.Wavelength, "env.cycle": f.Cycle}
}

func (f apparatusFlags) readApparatus() (apparatus.File, error) {
	if f.Apparatus == "" {
		return apparatus.File{}, nil
	}
	return apparatus.Read(f.Apparatus)
}

// beneath puts the apparatus beneath a run's overrides, and so above its table, which params names.
func (f apparatusFlags) beneath(overrides settings.Values, params string, warn func(string)) (settings.Values, error) {
	if f.Apparatus == "" {
		return overrides, nil
	}
	id, err := train.EnvFor(params, overrides)
	if err != nil {
		return nil, err
	}
	used, err := f.settingsFor(id, warn)
	return settings.Values{}.With("env.", used).With("", overrides), err
}

// settingsFor returns those of the apparatus that apply to an environment, and lists the rest.
func (f apparatusFlags) settingsFor(id string, warn func(string)) (settings.Values, error) {
	if f.Apparatus == "" {
		return nil, nil
	}
	file, err := apparatus.Read(f.Apparatus)
	if err != nil {
		return nil, err
	}
	used, rest, err := file.ForEnv(id)
	if len(rest) > 0 {
		warn(file.Unused(rest))
	}
	return used, err
}
