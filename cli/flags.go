package cli

import (
	"maps"

	"github.com/gyrogym/gyrogym/settings"
)

// setFlag is --set, for a command to embed.
type setFlag struct {
	Set []string `placeholder:"KEY=VALUE" sep:"none" help:"Change one setting, such as env.sigma_p=0.05. May be repeated; 'gyrogym list NAME' shows the keys."`
}

// values returns the settings, with their keys in full.
func (f setFlag) values() (settings.Values, error) { return settings.ParseAssignments(f.Set) }

// given drops the flags that were left out.
func given(flags settings.Values) settings.Values {
	maps.DeleteFunc(flags, func(_ string, value any) bool { return value == "" })
	return flags
}
