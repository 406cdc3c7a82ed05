package cli

import (
	"maps"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// setFlag is --set, for a command to embed.
type setFlag struct {
	Set []string `placeholder:"KEY=VALUE" sep:"none" help:"${setHelp}"`
}

// values returns the settings, with their keys in full.
func (f setFlag) values() (settings.Values, error) { return settings.ParseAssignments(f.Set) }

// with returns the settings, and those of the flags that were given.
func (f setFlag) with(flags settings.Values) (settings.Values, error) {
	values, err := f.values()
	if err != nil {
		return nil, err
	}
	flags = given(flags)
	for _, key := range flags.Without(values).Keys() {
		if value, twice := values[key]; twice {
			return nil, input.Errorf("%s is %v by its flag, and %v by --set: give one", key, flags[key], value)
		}
	}
	return values.With("", flags), nil
}

// given drops the flags that were left out.
func given(flags settings.Values) settings.Values {
	maps.DeleteFunc(flags, func(_ string, value any) bool { return value == "" })
	return flags
}

// runFlags say what to train, and for how long, for a command to embed.
type runFlags struct {
	Env string `placeholder:"ID" help:"The environment, from 'gyrogym list' (default: Gyro-v0)."`
	setFlag
	apparatusFlags
	Atoms    string `placeholder:"N" help:"Atoms in a shot: env.atoms."`
	Episodes string `placeholder:"N" xor:"budget" help:"${episodesHelp}"`
	Steps    string `placeholder:"N" xor:"budget" help:"Budget in simulated steps, such as 2e5."`
	Seconds  string `placeholder:"N" xor:"budget" help:"Budget in seconds. Such a run cannot be repeated exactly."`
}

// overrides returns these flags, and the command's own, as settings. The apparatus is not among them.
func (f runFlags) overrides(own settings.Values) (settings.Values, error) {
	flags := settings.Values{
		"run.env": f.Env, "run.episodes": f.Episodes, "run.steps": f.Steps, "run.seconds": f.Seconds,
		"env.atoms": f.Atoms,
	}
	return f.with(flags.With("", f.laboratory()).With("", own))
}

// agentFlags choose one agent and its settings, for a command to embed.
type agentFlags struct {
	Agent  string `placeholder:"NAME|FILE.py" help:"A name from 'gyrogym list', or a Python file (default: ddqn)."`
	Params string `placeholder:"TABLE|FILE.toml" help:"${paramsHelp}"`
}
