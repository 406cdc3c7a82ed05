package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/twin"
	"github.com/gyrogym/gyrogym/twin/shots"
)

type twinSensitivityCmd struct {
	Model  string   `arg:"" help:"The model's folder."`
	Free   string   `arg:"" help:"Force-free shots, in the order in which they were taken."`
	Pushed []string `arg:"" name:"newtons=shots" sep:"none" help:"A force and shots under it. Several test linearity."`

	Cycle       twinSeconds `required:"" placeholder:"38s" help:"The time from one shot to the next."`
	Report      string      `placeholder:"FILE.html" help:"Write a report."`
	PushTime    twinSeconds `placeholder:"1ms" help:"How long the forces acted, to plot against the impulse."`
	Curve       string      `placeholder:"SHOTS" help:"The model's training shots, for a learning curve."`
	Calibration string      `placeholder:"SHOTS" help:"Its calibration shots, for each model of --curve."`
	overwriteFlag
}

func (twinSensitivityCmd) Help() string {
	return `No shot may have served for training or calibration. Put -- before the arguments if a force is negative.
--curve trains again on a third of the shots, a ninth, and so on, to show what more shots would bring.

Example:

	gyrogym twin sensitivity model free 1e-26=weak 2e-26=strong --cycle 38s --report force.html`
}

func (c twinSensitivityCmd) Run(ctx context.Context, con *console) error {
	if c.Calibration != "" && c.Curve == "" {
		return input.Errorf("--calibration goes with --curve")
	}
	if c.PushTime != 0 && c.Report == "" {
		return input.Errorf("--push-time goes with --report")
	}
	guard := c.guard(c.Model, c.Free, c.Curve, c.Calibration)
	for _, argument := range c.Pushed {
		_, path, _ := strings.Cut(argument, "=")
		guard.Inputs = append(guard.Inputs, path)
	}
	if err := guard.Check(output.File{Path: c.Report, Kind: output.Report}); err != nil {
		return err
	}
	m, err := twin.Open(c.Model)
	if err != nil {
		return err
	}
	trial, err := c.trial(ctx, con, m.Preparation)
	if err != nil {
		return err
	}
	r, err := m.Sensitivity(ctx, trial)
	if err == nil && c.Curve != "" {
		err = c.addCurve(ctx, con, m, r)
	}
	if err != nil {
		return err
	}
	con.noteLeftOut(r.LeftOut)
	// The figures are printed first, so that a report that cannot be written does not lose them.
	if err := con.result(r, func(w io.Writer) { printSensitivity(w, r) }); err != nil || c.Report == "" {
		return err
	}
	page, err := m.Report(ctx, r, float64(c.PushTime))
	if err != nil {
		return err
	}
	return guard.Write(ctx, output.File{Path: c.Report, Kind: output.Report, Write: page.WriteHTML})
}

func (c twinSensitivityCmd) trial(
	ctx context.Context, con *console, p shots.Preparation,
) (trial twin.Trial, err error) {
	if len(c.Pushed) > twin.MaxPushes {
		return trial, input.Errorf("%d forces are over the limit of %d", len(c.Pushed), twin.MaxPushes)
	}
	trial.Cycle = float64(c.Cycle)
	for _, argument := range c.Pushed {
		var force newtons
		text, path, ok := strings.Cut(argument, "=")
		if !ok || force.UnmarshalText([]byte(text)) != nil {
			return trial, input.Errorf("%q is not NEWTONS=SHOTS, such as 2e-26=pushed", argument)
		}
		set, err := con.loadShots(ctx, path, p)
		if err != nil {
			return trial, err
		}
		trial.Pushes = append(trial.Pushes, twin.Push{Force: float64(force), Set: set})
	}
	trial.Free, err = con.loadShots(ctx, c.Free, p)
	return trial, err
}

func (c twinSensitivityCmd) addCurve(ctx context.Context, con *console, m *twin.Model, r *twin.Result) error {
	defer collectEagerly()()
	var calibration *shots.Set
	training, err := con.loadShots(ctx, c.Curve, m.Preparation)
	if err == nil && c.Calibration != "" {
		calibration, err = con.loadShots(ctx, c.Calibration, m.Preparation)
	}
	if err != nil {
		return err
	}
	bar := con.progress("training")
	defer bar.close()
	return m.AddCurve(ctx, r, training, calibration, bar.set)
}

func printSensitivity(w io.Writer, r *twin.Result) {
	for _, table := range r.Tables() {
		printCaptioned(w, table)
	}
	if r.Simulated {
		fmt.Fprintln(w, "These figures are from simulated shots.")
	}
}
