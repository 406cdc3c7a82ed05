package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/twin"
)

type twinCalibrateCmd struct {
	Model string  `arg:"" help:"The model's folder. An earlier calibration is replaced."`
	Shots string  `arg:"" help:"Shots under the force."`
	Force newtons `required:"" placeholder:"NEWTONS" help:"The force."`
	overwriteFlag
}

func (twinCalibrateCmd) Help() string {
	return "Example:\n\n\tgyrogym twin calibrate model pushed --force 2e-26"
}

func (c twinCalibrateCmd) Run(ctx context.Context, con *console) error {
	if err := c.guard().CheckUpdate(c.Model, output.Model); err != nil {
		return err
	}
	m, err := twin.Update(c.Model, func(m *twin.Model) error {
		set, err := con.loadShots(ctx, c.Shots, m.Preparation)
		if err != nil {
			return err
		}
		return cmp.Or(m.Calibrate(ctx, set, float64(c.Force)), ctx.Err()) // Ctrl-C keeps the old calibration
	})
	if err != nil {
		return err
	}
	k := m.Calibration
	con.noteLeftOut(k.LeftOut)
	return con.result(k, func(w io.Writer) {
		rows := [][]string{
			{"force", fmt.Sprintf("%g N, on %d shots", k.Force, k.Shots)},
			{"direction", fmt.Sprintf("%.0f° (0° is toward later columns, 90° toward later rows)", k.Angle)},
			{"matched", fmt.Sprintf("%.3g N of scatter a shot; its scale is good to %.1f%%",
				k.Resolution, 100*k.ScaleError)},
		}
		if slices.Contains(m.Detectors(), twin.GAN) {
			rows = append(rows, []string{"λ", fmt.Sprintf("%.2f", k.Lambda)})
		}
		printTable(w, rows)
	})
}
