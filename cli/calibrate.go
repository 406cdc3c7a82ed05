package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/apparatus"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
)

type calibrateCmd struct {
	Probes []string `arg:"" optional:"" name:"protocol=counts" sep:"none" help:"A protocol, and its counts."`
	Plan   string   `placeholder:"DIR" help:"Write probe protocols to run, in place of a fit."`
	Fit    []string `default:"depth,sigma_p,bandwidth" help:"What to fit: depth, sigma_p, bandwidth, tilt."`
	Out    string   `placeholder:"FITTED.toml" help:"Write the apparatus, with the fitted values."`
	setFlag
	apparatusFlags
	overwriteFlag
}

func (*calibrateCmd) Help() string {
	return `Example:

	gyrogym calibrate --apparatus lab.toml --plan probes
	gyrogym calibrate --apparatus lab.toml probes/probe-1.csv=1.csv probes/probe-2.csv=2.csv --out fitted.toml`
}

// idleInCalibration are the settings that bear on neither a plan nor a fit.
var idleInCalibration = append(lab.Unused(), "depth_error", "reject_tilt", "reject_depth")

func (c *calibrateCmd) Run(ctx context.Context, con *console) error {
	switch {
	case c.Plan != "" && (len(c.Probes) > 0 || c.Out != ""):
		return input.Errorf("--plan writes probes, and takes no counts and no --out")
	case c.Plan != "":
		return c.plan(ctx, con)
	case len(c.Probes) == 0:
		return input.Errorf("give PROTOCOL=COUNTS for each probe that was run, or --plan DIR to get probes")
	}
	return c.fit(ctx, con)
}

func (c *calibrateCmd) flagsFor(path string) protocolFlags {
	return protocolFlags{Protocol: path, setFlag: c.setFlag, apparatusFlags: c.apparatusFlags}
}

func (c *calibrateCmd) plan(ctx context.Context, con *console) error {
	const blank = "# task = " + lab.ProbeTask + "\ntime,phase\n0,0\n1,0\n"
	quiet := *con
	quiet.err = io.Discard // there are no notes yet for the apparatus to override
	p, err := c.flagsFor("").parse(&quiet, "the apparatus", []byte(blank), idleInCalibration)
	if err != nil {
		return err
	}
	unknowns, err := lab.NewUnknowns(c.Fit, p.Problem.Apparatus)
	if err != nil {
		return err
	}
	rate := 16.0
	if typed := p.described.Settings["rate"]; typed != nil {
		if rate, err = protocol.ParseQuantity("env.rate", settings.Text(typed), "frequency", p.Units); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(c.Plan, 0o777); err != nil {
		return input.Errorf("--plan: %w", err)
	}
	guard, files, paths := c.guard(c.Apparatus), make([]output.File, lab.PlannedProbes), []string{}
	for i := range files {
		files[i] = output.File{Path: filepath.Join(c.Plan, fmt.Sprintf("probe-%d.csv", i+1)), Kind: output.Probe}
		paths = append(paths, files[i].Path)
	}
	if err := guard.Check(files...); err != nil {
		return err
	}
	plan, err := lab.NewPlan(ctx, p.Problem, unknowns, min(rate, 16))
	if err != nil {
		return err
	}
	for i, shake := range plan.Probes {
		files[i].Write = protocol.File{
			Protocol: shake, Problem: p.Problem, Units: p.Units, Control: protocol.Continuous,
			Command: shell.Join(con.command),
		}.Write
	}
	if err := guard.Write(ctx, files...); err != nil {
		return err
	}
	object := plan.JSON()
	object["probes"] = paths
	return con.result(object, func(w io.Writer) {
		printCaptioned(w, page.PlanTable(plan, p.Problem, p.Units))
		fmt.Fprintf(w, "Run %s to %s, then give 'gyrogym calibrate' each as PROTOCOL=COUNTS.\n",
			paths[0], paths[len(paths)-1])
	})
}

func (c *calibrateCmd) fit(ctx context.Context, con *console) error {
	probes, first, inputs, err := c.load(con)
	if err != nil {
		return err
	}
	guard, out := c.guard(append(inputs, c.Apparatus)...), output.File{Path: c.Out, Kind: output.Apparatus}
	if err := guard.Check(out); err != nil {
		return err
	}
	unknowns, err := lab.NewUnknowns(c.Fit, first.Problem.Apparatus)
	if err != nil {
		return err
	}
	result, err := lab.Calibrate(ctx, probes, unknowns)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		con.warn(warning)
	}
	out.Write = func(w io.Writer) error { return c.writeApparatus(w, first, result) }
	if err := guard.Write(ctx, out); err != nil {
		return err
	}
	object := result.JSON()
	if c.Out != "" {
		object["out"] = c.Out
	}
	return con.result(object, func(w io.Writer) {
		printCaptioned(w, page.CalibrationTable(result, first.Units))
		if c.Out != "" {
			fmt.Fprintf(w, "To design for it from the protocol that you have:\n"+
				"  gyrogym train --env ID --agent grape --apparatus %s --set agent.start=PROTOCOL.csv\n",
				shell.Join([]string{c.Out}))
		}
	})
}

// load reads the probes. It says each thing about them once, and returns the first, and the paths that it read.
func (c *calibrateCmd) load(con *console) (probes []lab.Probe, first *loadedProtocol, inputs []string, err error) {
	var said strings.Builder
	gathering := *con
	gathering.err = &said
	for _, pair := range c.Probes {
		path, counted, ok := cutPair(pair)
		if !ok {
			return nil, nil, nil, input.Errorf("%q is not of the form PROTOCOL=COUNTS", pair)
		}
		p, err := c.flagsFor(path).load(&gathering, idleInCalibration...)
		if err != nil {
			return nil, nil, nil, err
		}
		counts, err := readCounts(counted)
		if err != nil {
			return nil, nil, nil, err
		}
		probes = append(probes, lab.Probe{Name: path, Protocol: p.Protocol, Problem: p.Problem, Counts: counts})
		first, inputs = cmp.Or(first, p), append(inputs, p.path, counted)
	}
	lines := slices.Collect(strings.Lines(said.String()))
	for i, line := range lines {
		if slices.Index(lines, line) == i {
			fmt.Fprint(con.err, line)
		}
	}
	return probes, first, inputs, nil
}

// cutPair cuts at the first equals sign that follows the name of a file, since names may have one too.
func cutPair(pair string) (before, after string, ok bool) {
	for i, r := range pair {
		if r != '=' {
			continue
		}
		if _, err := os.Stat(pair[:i]); err == nil {
			return pair[:i], pair[i+1:], true
		}
	}
	return strings.Cut(pair, "=")
}

// writeApparatus writes what the fit took for given, then the apparatus file and the flags, and then the fitted values.
func (c *calibrateCmd) writeApparatus(w io.Writer, p *loadedProtocol, result *lab.Calibration) error {
	flags, err := c.flagsFor("").envSettings()
	if err != nil {
		return err
	}
	values, used := settings.Values{}, settings.Of(p.Problem.Settings()).With("", settings.Of(p.Units.Laboratory()))
	for _, key := range []string{
		"atom", "wavelength", "cycle", "depth", "sigma_p", "bandwidth", "acceleration", "trap", "mean_field", "atoms",
		"count_noise",
	} {
		if text := settings.Text(used[key]); used[key] != nil && text != "" && (text != "0" || key == "sigma_p") {
			values[key] = used[key]
		}
	}
	values = values.With("", p.described.Settings).With("", flags)
	comments := []string{"Fitted by gyrogym calibrate, in recoil units."}
	if result.Simulated {
		comments = append(comments, "The counts were simulated.")
	}
	if !result.Fits {
		comments = append(comments, "The counts do not fit the model: do not trust these values.")
	}
	for _, f := range result.Fitted {
		comment := fmt.Sprintf("%s: %.6g ± %.2g", f.Key, f.Value, f.Deviation)
		undetermined := slices.Contains(result.Undetermined, f.Key)
		if undetermined {
			comment += ", which the counts do not determine"
		}
		if !undetermined || settings.Text(used[f.Key]) != "0" { // a setting that was off stays so
			values[f.Key] = report.Round(f.Value, 7)
		}
		comments = append(comments, comment)
	}
	if _, err := fmt.Fprintf(w, "# %s\n\n", strings.Join(comments, "\n# ")); err != nil {
		return err
	}
	return apparatus.File{Settings: values}.Write(w)
}
