package cli

import (
	"cmp"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/task/belt"
)

// beltFlags choose the lattice along y, for a command to embed.
type beltFlags struct {
	Belt      string  `placeholder:"designed|plain" help:"${beltHelp}"`
	BeltDepth float64 `placeholder:"V" help:"Depth of the belt's lattice (default: a waveform's own, or env.depth)."`
}

// choose puts the flags in force. A waveform keeps its own phase_y, unless they ask for another kind of belt.
func (f beltFlags) choose(con *console, p *loadedProtocol) error {
	if err := (belt.Belt{Kind: f.Belt, Depth: f.BeltDepth}).Check(); err != nil {
		return err
	}
	if f != (beltFlags{}) && p.Problem.BeltSpeed == 0 {
		return input.Errorf("--belt and --belt-depth: %s has no belt", p.path)
	}
	if f.Belt != "" && f.Belt != p.Belt.Kind {
		if p.Belt.Kind != "" {
			con.warnf("using the %s belt in place of the waveform's %s one", f.Belt, p.Belt.Kind)
		}
		p.Belt = belt.Belt{Kind: f.Belt, Depth: p.Belt.Depth}
	}
	p.Belt.Depth = cmp.Or(f.BeltDepth, p.Belt.Depth)
	return nil
}
