package cli

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/twin"
)

type twinScoreCmd struct {
	Model string `arg:"" help:"The model's folder."`
	Shots string `arg:"" help:"The shots, which are prepared as the training shots were."`
}

func (twinScoreCmd) Help() string {
	return `The columns com, com_smoothed and peaks are in resampled pixels, gan and pca are anomaly scores,
and matched is in newtons.
A shot without atoms has NaN in each.

Example:

	gyrogym twin score model today > scores.csv`
}

func (c twinScoreCmd) Run(ctx context.Context, con *console) error {
	m, err := twin.Open(c.Model)
	if err != nil {
		return err
	}
	set, err := con.loadShots(ctx, c.Shots, m.Preparation)
	if err != nil {
		return err
	}
	scores, err := m.Score(ctx, set)
	if err != nil {
		return err
	}
	screened, err := m.Screen(ctx, set)
	if err != nil {
		return err
	}
	for _, flaw := range screened.LeftOut {
		if !flaw.Empty() {
			con.warn(flaw.String())
			continue
		}
		con.warnf("%s, and its signals are NaN", flaw)
		for _, signal := range scores {
			signal[flaw.Index] = math.NaN()
		}
	}
	if err := m.CheckFresh(screened); err != nil {
		con.warn(err.Error())
	}
	if m.Calibration == nil && slices.Contains(m.Settings.Detectors, twin.Matched) {
		con.warnf("matched has no column until `gyrogym twin calibrate`")
	}
	object, cells, detectors := map[string]any{"shot": set.Names}, []any{"shot"}, m.Detectors()
	for _, name := range detectors {
		signal := make([]number, len(set.Shots))
		for i, q := range scores[name] {
			signal[i] = number(q)
		}
		object[name], cells = signal, append(cells, name)
	}
	if screened.LeftOut != nil {
		object["flaws"] = screened.LeftOut
	}
	return con.result(object, func(w io.Writer) {
		csv := table.NewWriter(w)
		csv.Row(cells...)
		for i, shot := range set.Names {
			cells[0] = shot
			for j, name := range detectors {
				cells[1+j] = scores[name][i]
			}
			csv.Row(cells...)
		}
		_ = csv.Flush() // w keeps the error for result
	})
}
