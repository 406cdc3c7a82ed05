package cli

import (
	"context"
	"runtime/debug"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/si"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/twin/shots"
)

type twinCmd struct {
	Simulate    twinSimulateCmd    `cmd:"" help:"Simulate time-of-flight shots of a lattice condensate."`
	Inspect     twinInspectCmd     `cmd:"" help:"Summarise shots, name the outliers, and draw the mean."`
	Train       twinTrainCmd       `cmd:"" help:"Learn a twin from force-free shots."`
	Calibrate   twinCalibrateCmd   `cmd:"" help:"Fix a model's λ, matched filter and scale from a known force."`
	Score       twinScoreCmd       `cmd:"" help:"Print each detector's signal for each shot, as CSV."`
	Sensitivity twinSensitivityCmd `cmd:"" help:"Compare the detectors on fresh shots, with and without a force."`
}

func (twinCmd) Help() string {
	return `Shots are a file or a folder of NPY, NPZ, FITS, TIFF, PNG, BMP or CSV.

Example:

	gyrogym twin train free --out model
	gyrogym twin calibrate model pushed --force 2e-26
	gyrogym twin score model today`
}

// collectEagerly keeps the garbage of a checkpoint from doubling a training's memory, until restore is called.
// The heap is large arrays without pointers, so collecting it costs little.
func collectEagerly() (restore func()) {
	before := debug.SetGCPercent(10)
	return func() { debug.SetGCPercent(before) }
}

// newtons is a force as it is typed: a number, with or without the unit.
type newtons float64

func (n *newtons) UnmarshalText(text []byte) error {
	force, err := si.Parse("the force", string(text), "N", -1e9, 1e9)
	if err != nil {
		return input.Errorf("%q is not a force in newtons, such as 2e-26", text)
	}
	*n = newtons(force)
	return nil
}

// twinSeconds is a time such as 38s or 1ms.
type twinSeconds float64

func (s *twinSeconds) UnmarshalText(text []byte) error {
	time, err := si.Parse("the time", string(text), "s", 1e-9, 1e6)
	*s = twinSeconds(time)
	return err
}

// twinSet is --set for the twin's commands, whose help lists the keys.
type twinSet struct {
	Set []string `placeholder:"KEY=VALUE" sep:"none" help:"Change one of the settings above. May be repeated."`
}

// applySet returns the settings after --set and the command's own flags, and the keys that were given.
func applySet[S any](s S, set twinSet, flags settings.Values) (S, []string, error) {
	values, err := settings.ParseAssignments(set.Set)
	if err != nil {
		return s, nil, err
	}
	for _, key := range given(flags).Keys() {
		if _, twice := values[key]; twice {
			return s, nil, input.Errorf("--%s and --set %[1]s are the same setting: give one", key)
		}
	}
	values = values.With("", flags)
	s, err = settings.Apply(s, "", values)
	return s, values.Keys(), err
}

// describeSettings lists a struct's settings and their defaults, for a command's help.
func describeSettings(defaults any) string {
	var text strings.Builder
	for _, f := range settings.Fields(defaults) {
		text.WriteString(f.Key + "=" + settings.Text(f.Value) + "\n")
		printIndented(&text, f.Help)
	}
	return "\n\nSettings:\n\n\t" + strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", "\n\t")
}

func (c *console) noteIgnored(files []string) {
	const most = 5
	for _, file := range files[:min(len(files), most)] {
		c.warnf("left out %s, which holds no shot", file)
	}
	if len(files) > most {
		c.warnf("left out %d more like those", len(files)-most)
	}
}

func (c *console) noteLeftOut(flaws []shots.Flaw) {
	c.noteFlaws(flaws, "%s, and is left out", "left out %d more shots, which --json lists")
}

// noteFlaws prints the first flaws in one format, and the number of the rest in another.
func (c *console) noteFlaws(flaws []shots.Flaw, each, rest string) {
	const most = 20
	for _, flaw := range flaws[:min(len(flaws), most)] {
		c.warnf(each, flaw)
	}
	if len(flaws) > most {
		c.warnf(rest, len(flaws)-most)
	}
}

func (c *console) loadShots(ctx context.Context, path string, p shots.Preparation) (*shots.Set, error) {
	set, err := shots.Load(ctx, path, p)
	if err == nil {
		c.noteIgnored(set.Ignored)
	}
	return set, err
}

// preparationFlags say how frames become shots, for a command to embed.
type preparationFlags struct {
	ROI    string   `name:"roi" placeholder:"X,Y,W,H" help:"Crop to this region, from column X and row Y (from 0)."`
	Frames []string `placeholder:"NAME" help:"Each shot's raw frames, from which to make optical density."`
}

func (f preparationFlags) preparation() (p shots.Preparation, err error) {
	p.Frames = f.Frames
	if f.ROI != "" {
		p.Region, err = shots.ParseRegion(f.ROI)
	}
	return p, err
}
