package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/gyro"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/si"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// protocolFlags name a protocol and override its physics, for a command to embed.
type protocolFlags struct {
	Protocol string `arg:"" name:"file|dir" help:"A protocol, an exported waveform, or a run folder for its best protocol."`
	Env      string `placeholder:"ID" help:"Take the packet and the read-out of this gyroscope, in place of the file's."`
	setFlag
	Omega      string `placeholder:"W" help:"The working point Ω₀: in ω_r, or with units as in 0.5rad/s."`
	Atom       string `placeholder:"Rb87" help:"For laboratory units: Rb87, Rb85, Na23, K39, Li7, Cs133, Sr88, or a mass such as 173.9u."`
	Wavelength string `placeholder:"1064nm" help:"For laboratory units: the wavelength of the lattice light."`
}

// A loadedProtocol is a protocol file after the flags' overrides.
type loadedProtocol struct {
	lattice.File
	path    string
	changed bool
}

func (f protocolFlags) path() string {
	if info, err := os.Stat(f.Protocol); err == nil && info.IsDir() {
		return filepath.Join(f.Protocol, train.BestFile)
	}
	return f.Protocol
}

// load reads the protocol, and says what the flags change.
func (f protocolFlags) load(con *console) (*loadedProtocol, error) {
	overrides, err := f.overrides()
	if err != nil {
		return nil, err
	}
	path := f.path()
	data, err := readInput(path)
	if err != nil {
		return nil, err
	}
	file, changes, err := lattice.ReadWith(bytes.NewReader(data), path, overrides)
	if err == nil && f.Omega != "" { // only now are its units known
		if overrides["omega"], err = parseOmega("--omega", f.Omega, file.Units); err == nil {
			file, changes, err = lattice.ReadWith(bytes.NewReader(data), path, overrides)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := file.Physics.Check(file.Protocol.Duration()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, message := range slices.Concat(file.Warnings, changes) {
		con.warn(message)
	}
	return &loadedProtocol{file, path, len(changes) > 0}, nil
}

func (f protocolFlags) overrides() (settings.Values, error) {
	values, err := f.values()
	if err != nil {
		return nil, err
	}
	physics, all := settings.Values{}.With("env.", settings.Of(lattice.Paper())), settings.Values{}.With("env.", settings.Of(gyro.Defaults()))
	for _, key := range values.Keys() {
		switch {
		case physics[key] != nil:
		case all[key] != nil:
			return nil, input.Errorf("%s shapes the search for a protocol, and cannot change a finished one", key)
		case !strings.HasPrefix(key, "env."):
			return nil, input.Unknown("setting", key, physics.Keys())
		}
	}
	overrides := given(settings.Values{"atom": f.Atom, "wavelength": f.Wavelength})
	if f.Env != "" {
		e, err := env.Make(f.Env, nil)
		if err != nil {
			return nil, err
		}
		s, ok := e.Spec().Model.(gyro.Settings)
		if !ok {
			return nil, input.Errorf("--env: %s is not a gyroscope", f.Env)
		}
		overrides = overrides.With("", settings.Of(s.Physics).Without(settings.Of(lattice.Paper()))).
			With("", settings.Values{"sigma_p": s.SigmaP, "readout": s.Readout, "resolution": s.Resolution})
	}
	return overrides.With("", values.Section("env.")), nil
}

// summarize scores the protocol, and checks its belt as a lattice of that depth.
func (p *loadedProtocol) summarize(con *console, beltDepth float64) (*analysis.Summary, analysis.BeltCheck, error) {
	belt := analysis.CheckBelt(p.Physics, beltDepth)
	summary, err := analysis.SummarizeFile(p.File)
	if err != nil {
		return nil, belt, fmt.Errorf("%s: %w", p.path, err)
	}
	if p.changed || p.Command == "" {
		summary.Mark("chosen")
	}
	if warning := belt.Warning(); warning != "" {
		con.warn(warning)
	}
	return summary, belt, nil
}

// parseOmega returns a rotation rate in ω_r.
func parseOmega(flag, text string, units *lattice.Units) (float64, error) {
	if omega, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
		return omega, nil
	}
	if !strings.HasSuffix(text, "rad/s") {
		return 0, input.Errorf("%s: %q is neither a number in ω_r nor a rate such as 0.5rad/s", flag, text)
	} else if units == nil {
		return 0, input.Errorf("%s: a rate in rad/s needs --atom and --wavelength", flag)
	}
	rate, err := si.Parse(flag, text, "rad/s", -units.Recoil(), units.Recoil())
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strconv.FormatFloat(rate/units.Recoil(), 'g', 7, 64), 64) // as precise as the masses, and fit to print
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
