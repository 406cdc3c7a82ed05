package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/apparatus"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/task"
	"github.com/gyrogym/gyrogym/train"
)

// protocolFlags name a protocol and override its notes, for a command to embed.
type protocolFlags struct {
	Protocol string `arg:"" name:"file|dir" help:"A protocol, a waveform, or a run folder for its best protocol."`
	Env      string `placeholder:"ID" help:"Take the task, the packet and the read-out of this environment."`
	setFlag
	Omega string `placeholder:"W" help:"The working point Ω₀: in ω_r, or with units as in 0.5rad/s."`
	apparatusFlags

	shotAtoms *float64 // if not nil, they take the place of an apparatus's
}

// A loadedProtocol is a protocol file after the flags' overrides.
type loadedProtocol struct {
	protocol.File
	path      string
	changed   bool
	described apparatus.File
}

func (f protocolFlags) path() string {
	if info, err := os.Stat(f.Protocol); err == nil && info.IsDir() {
		return filepath.Join(f.Protocol, train.BestFile)
	}
	return f.Protocol
}

// load reads the protocol, and says what the flags change. It refuses to set what the command does not use.
func (f protocolFlags) load(con *console, unused ...string) (*loadedProtocol, error) {
	data, err := readInput(f.path())
	if err != nil {
		return nil, err
	}
	return f.parse(con, f.path(), data, unused)
}

// parse is load for a protocol that has been read.
func (f protocolFlags) parse(con *console, path string, data []byte, unused []string) (*loadedProtocol, error) {
	overrides, err := f.overrides(unused)
	if err != nil {
		return nil, err
	}
	described, err := f.readApparatus()
	if err != nil {
		return nil, err
	}
	if f.shotAtoms != nil && described.Settings["count_noise"] != nil {
		described.Settings["atoms"] = *f.shotAtoms
	}
	if f.shotAtoms != nil && overrides.Settings["count_noise"] != nil && overrides.Settings["atoms"] == nil {
		overrides.Settings["atoms"] = *f.shotAtoms
	}
	var rest []string
	overrides.Apparatus = func(defaults settings.Group) (used settings.Values) {
		used, rest = described.For(defaults, unused...)
		return used
	}
	file, changes, err := protocol.ReadWith(bytes.NewReader(data), path, overrides)
	if err != nil {
		return nil, err
	}
	inForce := append(file.Problem.Settings(), shaken.Episode{})
	if err := settings.CheckUsed(inForce, "env.", overrides.Settings); err != nil {
		return nil, err
	}
	for _, message := range slices.Concat(file.Warnings, changes, leftOut(described, rest, file)) {
		con.warn(message)
	}
	return &loadedProtocol{file, path, len(changes) > 0, described}, nil
}

// leftOut says which of an apparatus's keys do not apply to a protocol.
func leftOut(described apparatus.File, keys []string, file protocol.File) (messages []string) {
	if i := slices.Index(keys, "duration"); i >= 0 {
		keys = slices.Delete(keys, i, i+1)
		typed, own := settings.Text(described.Settings["duration"]), file.Protocol.Duration()
		duration, err := protocol.ParseQuantity("duration", typed, "time", file.Units)
		if err != nil || !task.SameDuration(duration, own) {
			messages = append(messages,
				fmt.Sprintf("the protocol keeps its duration of %.7g, though %s has %s", own, described.Name, typed))
		}
	}
	if len(keys) > 0 {
		messages = append(messages, described.Unused(keys))
	}
	return messages
}

// envSettings returns those of --set and of the flags, without their prefix.
func (f protocolFlags) envSettings() (settings.Values, error) {
	values, err := f.with(f.laboratory().With("", settings.Values{"env.omega": f.Omega}))
	if err != nil {
		return nil, err
	}
	for _, key := range values.Keys() {
		if !strings.Contains(key, ".") {
			return nil, input.Errorf("unknown setting %q: did you mean %q?", key, "env."+key)
		}
		if !strings.HasPrefix(key, "env.") {
			return nil, input.Errorf(
				"unknown setting %q: this command takes only env.* settings, such as env.depth", key)
		}
	}
	return values.Section("env."), nil
}

func (f protocolFlags) overrides(unused []string) (o protocol.Overrides, err error) {
	if o.Settings, err = f.envSettings(); err != nil {
		return o, err
	}
	for _, key := range unused {
		if o.Settings[key] != nil {
			return o, input.Errorf("env.%s has no bearing on this command", key)
		}
	}
	for _, field := range settings.Fields(shaken.Episode{}) {
		if o.Settings[field.Key] != nil {
			return o, input.Errorf("env.%s shapes the search for a protocol, and cannot change a finished one",
				field.Key)
		}
	}
	if f.Env == "" {
		return o, nil
	}
	spec, err := env.Describe(f.Env, nil)
	if err != nil {
		return o, err
	}
	model, ok := spec.Model.(shaken.Model)
	if !ok {
		return o, input.Errorf("--env: %s is not a shaken lattice", f.Env)
	}
	o.Task, o.Like = model.Problem.Name, settings.Of(model.Problem.Settings())
	for _, key := range unused {
		delete(o.Like, key)
	}
	return o, nil
}

// summarize scores the protocol.
func (p *loadedProtocol) summarize(ctx context.Context) (*analysis.Summary, error) {
	summary, err := analysis.Summarize(ctx, p.File)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.path, err)
	}
	summary.Optimised = !p.changed && p.Command != ""
	return summary, nil
}

// readInput reads a table that the user has named. It may be a pipe.
func readInput(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > table.MaxBytes {
		return nil, input.Errorf("%s is larger than the limit of %d MiB for a table", path, table.MaxBytes>>20)
	}
	data, err := io.ReadAll(io.LimitReader(file, table.MaxBytes+1))
	if err != nil {
		return nil, input.Errorf("%w", err)
	}
	return data, nil
}
