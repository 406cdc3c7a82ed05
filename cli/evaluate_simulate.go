package cli

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/lab/camera"
	"github.com/gyrogym/gyrogym/protocol"
)

// simulateFlags are evaluate's for a rehearsal.
type simulateFlags struct {
	Simulate string   `placeholder:"COUNTS.csv" help:"Write simulated counts, for 'gyrogym estimate' or 'calibrate'."`
	Shots    *int     `placeholder:"N" help:"How many shots to simulate (default: 1)."`
	Jitter   []string `placeholder:"KEY=RMS" help:"Noise from shot to shot, as in depth=1%,atoms=5%,tilt=0.1mrad."`
	Frames   bool     `help:"Simulate raw camera frames, for 'gyrogym count': --simulate then names a folder."`
	Seed     *uint64  `placeholder:"N" help:"The seed of --simulate (default: 1)."`
}

// checkRehearsal refuses what it can before any work, and returns the file of counts, if one is asked for.
func (f simulateFlags) checkRehearsal(guard output.Guard) (output.File, error) {
	switch {
	case f.Simulate == "" && (f.Seed != nil || f.Shots != nil || f.Jitter != nil || f.Frames):
		return output.File{}, input.Errorf("each of --seed, --shots, --jitter and --frames needs --simulate")
	case f.Frames && strings.HasSuffix(strings.ToLower(f.Simulate), ".csv"):
		return output.File{}, input.Errorf("with --frames, --simulate names a folder, and not %s", f.Simulate)
	case f.Frames:
		return output.File{}, guard.CheckFolder(f.Simulate, output.Shots)
	}
	return output.File{Path: f.Simulate, Kind: output.Counts}, nil
}

func (f simulateFlags) rehearsal(atoms float64, units *protocol.Units) (r lab.Rehearsal, err error) {
	r = lab.Rehearsal{Shots: *cmp.Or(f.Shots, new(1)), Atoms: atoms, ForCamera: f.Frames}
	for _, assignment := range f.Jitter {
		switch key, text, _ := strings.Cut(assignment, "="); key {
		case "depth":
			r.Jitter.Depth, err = parseShare(key, text)
		case "atoms":
			r.Jitter.Atoms, err = parseShare(key, text)
		case "tilt":
			r.Jitter.Tilt, err = protocol.ParseQuantity("--jitter tilt", text, "tilt", units)
		default:
			err = input.Unknown("jitter", key, []string{"depth", "atoms", "tilt"})
		}
		if err != nil {
			return r, err
		}
	}
	return r, r.Check()
}

func parseShare(key, text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return 0, input.Errorf("--jitter %s: %q is not a share, such as 0.01 or 1%%", key, text)
	}
	if percent {
		share /= 100
	}
	return share, nil
}

// simulate writes the frames at once, and says how to count them; or else it returns the counts to write.
func (c *evaluateCmd) simulate(ctx context.Context, con *console, p *loadedProtocol) (output.File, error) {
	rehearsal, err := c.rehearsal(c.atoms(p), p.Units)
	if err != nil || c.Simulate == "" {
		return output.File{}, err
	}
	seed := *cmp.Or(c.Seed, new(uint64(1)))
	counts, err := rehearsal.Simulate(ctx, p.Protocol, p.Problem, rand.New(rand.NewPCG(seed, 0)))
	if err != nil {
		return output.File{}, err
	}
	if !c.Frames {
		return output.File{Path: c.Simulate, Kind: output.Counts, Write: counts.Write}, nil
	}
	var atoms [][]float64
	for _, shot := range counts.Shots {
		atoms = append(atoms, shot.Atoms)
	}
	imaging := camera.Default()
	imaging.Rows, imaging.Cols = 96, 512 // as with a real camera, the orders are in the same place for every protocol
	var view camera.View
	bar := con.progress("frames")
	err = c.outputs().Into(c.Simulate, output.Shots, func() (err error) {
		view, err = imaging.Write(ctx, c.Simulate, int(counts.First/2), atoms, seed, bar.set)
		return err
	})
	bar.close()
	if err != nil {
		return output.File{}, err
	}
	command := append([]string{"gyrogym", "count", c.Simulate}, view.Flags()...)
	con.warnf("count the frames with: %s --out counts.csv", shell.Join(command))
	return output.File{}, nil
}
