package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/twin"
)

type twinTrainCmd struct {
	Shots  string `arg:"" optional:"" help:"Force-free shots: a file or a folder."`
	Out    string `placeholder:"MODEL" help:"A new folder for the model."`
	Resume string `placeholder:"MODEL" help:"Finish an interrupted training. Give the shots only if they have moved."`

	Detectors string `placeholder:"A,B" help:"The detectors (default: all but pca_focused)."`
	preparationFlags
	Seed    string `placeholder:"N" help:"The seed (default: 0)."`
	Steps   string `placeholder:"N" xor:"budget" help:"The GAN's budget in steps."`
	Epochs  string `placeholder:"N" xor:"budget" aliases:"episodes" help:"Its budget in passes over the shots."`
	Seconds string `placeholder:"N" xor:"budget" help:"Its budget in seconds. Such a run is not repeatable."`
	twinSet
	overwriteFlag
}

func (twinTrainCmd) Help() string {
	return `The detectors are com, com_smoothed, peaks, gan, pca, matched and pca_focused. --frames gives the frames'
order, such as atoms,light,dark, or words that their names hold, such as with,without,bg.

Example:

	gyrogym twin train free --roi 20,18,256,256 --frames atoms,light --out model` +
		describeSettings(twin.DefaultSettings())
}

func (c twinTrainCmd) Run(ctx context.Context, con *console) error {
	defer collectEagerly()()
	m, err := c.train(ctx, con)
	dir := cmp.Or(c.Resume, c.Out)
	if err != nil {
		if ctx.Err() != nil && twin.Unfinished(dir) {
			con.warnf("go on with: %s", shell.Join([]string{"gyrogym", "twin", "train", "--resume", dir}))
		}
		return err
	}
	t := m.Training
	con.noteLeftOut(t.LeftOut)
	for _, fault := range t.Faults() {
		con.warn(fault)
	}
	return con.result(t, func(w io.Writer) {
		kind := map[bool]string{true: "simulated "}[t.Simulated]
		rows := [][]string{
			{"model", dir},
			{"shots", fmt.Sprintf("%d %sshots, %d of them held out", t.Shots, kind, t.HeldOut)},
			{"linear twin", fmt.Sprintf("%d components", t.Components)},
			{"peaks", fmt.Sprintf("%d followed", t.Peaks)},
		}
		if g := t.GAN; g != nil {
			kept := fmt.Sprintf("step %d of %d kept; its shots vary %.0f%% as much as real ones",
				g.Kept.Step, g.Steps, 100*g.Spread)
			residual := fmt.Sprintf("%.4g (the linear twin's: %.4g)", g.Kept.Residual, g.LinearResidual)
			rows = append(rows, []string{"gan", kept}, []string{"held-out residual", residual})
		}
		printTable(w, rows)
	})
}

func (c twinTrainCmd) train(ctx context.Context, con *console) (*twin.Model, error) {
	flags := given(settings.Values{
		"detectors": c.Detectors, "seed": c.Seed, "steps": c.Steps, "epochs": c.Epochs, "seconds": c.Seconds,
	})
	if c.Resume != "" {
		if len(flags)+len(c.Set)+len(c.Frames)+len(c.ROI)+len(c.Out) > 0 {
			return nil, input.Errorf(
				"--resume goes on with the training's own folder and settings, and takes no others")
		}
		if err := c.guard().CheckUpdate(c.Resume, output.Model); err != nil && twin.Unfinished(c.Resume) {
			return nil, err
		}
		bar := con.progress("training")
		defer bar.close()
		return twin.Resume(ctx, c.Resume, c.Shots, bar.set)
	}
	if c.Shots == "" || c.Out == "" {
		return nil, input.Errorf("give the shots and --out MODEL, or --resume MODEL (see --help)")
	}
	s, keys, err := applySet(twin.DefaultSettings(), c.twinSet, flags)
	if err == nil {
		err = s.CheckUsed(keys)
	}
	if err != nil {
		return nil, err
	}
	p, err := c.preparation()
	if err != nil {
		return nil, err
	}
	guard := c.guard(c.Shots)
	if err := guard.CheckFolder(c.Out, output.Model); err != nil {
		return nil, err
	}
	set, err := con.loadShots(ctx, c.Shots, p)
	if err != nil {
		return nil, err
	}
	bar := con.progress("training")
	defer bar.close()
	var m *twin.Model
	err = guard.Into(c.Out, output.Model, func() (err error) {
		m, err = twin.TrainInto(ctx, c.Out, set, s, bar.set)
		return err
	})
	return m, err
}
