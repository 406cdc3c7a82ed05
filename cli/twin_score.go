package cli

import (
	"context"
	"io"
	"slices"

	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/twin"
)

type twinScoreCmd struct {
	Model string `arg:"" help:"The model's folder."`
	Shots string `arg:"" help:"The shots, which are prepared as the training shots were."`
}

func (twinScoreCmd) Help() string {
	return `The columns com, com_smoothed and peaks are in resampled pixels, gan and pca are anomaly scores, and matched is in newtons.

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
	if err := m.CheckFresh(set); err != nil {
		con.warn(err.Error())
	}
	if m.Calibration == nil && slices.Contains(m.Settings.Detectors, twin.Matched) {
		con.warnf("matched has no column until `gyrogym twin calibrate`")
	}
	object, cells, detectors := map[string]any{"shot": set.Names}, []any{"shot"}, m.Detectors()
	for _, name := range detectors {
		object[name], cells = scores[name], append(cells, name)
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
