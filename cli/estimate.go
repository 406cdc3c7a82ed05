package cli

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
)

type estimateCmd struct {
	protocolFlags
	Counts    []string `arg:"" name:"counts.csv" sep:"none" help:"shot,order,count,sigma; or momentum for order."`
	Reference string   `placeholder:"COUNTS.csv" help:"Shots that give the zero: their estimate is taken off."`
	Series    string   `placeholder:"FILE.csv" help:"Write each shot's estimate."`
	Range     string   `placeholder:"LOW:HIGH" help:"Flat prior: -1e-4:1e-4 or -1rad/s:1rad/s (default: ± a fringe)."`
	Report    string   `placeholder:"FILE.html" help:"Write a page of plots, with their data in FILE-data."`
	overwriteFlag
}

func (*estimateCmd) Help() string {
	return `Example:

	gyrogym evaluate run --omega 2e-5 --simulate counts.csv --shots 100
	gyrogym estimate run counts.csv --range=-1e-4:1e-4 --series shots.csv`
}

func (c *estimateCmd) Run(ctx context.Context, con *console) error {
	guard := c.guard(append([]string{c.Protocol, c.path(), c.Reference, c.Apparatus}, c.Counts...)...)
	series := output.File{Path: c.Series, Kind: output.Series}
	if err := guard.Check(append(plannedPage(c.Report, page.EstimateFiles), series)...); err != nil {
		return err
	}
	p, err := c.load(con, lab.Unused()...)
	if err != nil {
		return err
	}
	prior, err := c.prior(p)
	if err != nil {
		return err
	}
	counts, reference, err := c.readCounts()
	if err != nil {
		return err
	}
	if err := c.refuseIdle(counts, p); err != nil {
		return err
	}
	estimator, err := lab.NewEstimator(ctx, p.Protocol, p.Problem, prior)
	if err != nil {
		return err
	}
	estimate, err := estimator.Estimate(ctx, counts, reference)
	if err != nil {
		return err
	}
	for _, warning := range estimate.Warnings {
		con.warn(warning)
	}
	title := filepath.Base(c.Counts[0])
	if len(c.Counts) > 1 {
		title = strconv.Itoa(len(c.Counts)) + " files"
	}
	full := page.Estimate(estimate, p.Units, title)
	full.Subtitle = shell.Join(con.command)
	series.Write = func(w io.Writer) error { return estimate.WriteSeries(w, p.Units) }
	if err := writePage(ctx, guard, c.Report, full, series); err != nil {
		return err
	}
	return con.result(estimate.JSON(p.Units), func(w io.Writer) {
		for _, table := range page.EstimateTables(estimate, p.Units) {
			printCaptioned(w, table)
		}
	})
}

func readCounts(path string) (*lab.Counts, error) {
	data, err := readInput(path)
	if err != nil {
		return nil, err
	}
	return lab.ReadCounts(bytes.NewReader(data), path)
}

// readCounts returns the shots of all the files, and those of the reference or nil, in the bins that all have.
func (c *estimateCmd) readCounts() (counts, reference *lab.Counts, err error) {
	paths := slices.Clone(c.Counts)
	if c.Reference != "" {
		paths = append(paths, c.Reference)
	}
	all := make([]*lab.Counts, len(paths))
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			return nil, nil, input.Errorf("%s is given twice, but its shots count only once", path)
		}
		if all[i], err = readCounts(path); err != nil {
			return nil, nil, err
		}
	}
	if err := lab.Align(all...); err != nil {
		return nil, nil, err
	}
	if c.Reference != "" {
		reference = all[len(all)-1]
	}
	return lab.Join(all[:len(c.Counts)]...), reference, nil
}

// refuseIdle refuses the settings that these counts leave without effect.
func (c *estimateCmd) refuseIdle(counts *lab.Counts, p *loadedProtocol) error {
	given, err := c.envSettings()
	if err != nil {
		return err
	}
	lacksSigma := slices.ContainsFunc(counts.Shots, func(s lab.Shot) bool { return s.Variance == nil })
	switch sensor := p.Problem.Sensor(); {
	case given["count_noise"] != nil && !(lacksSigma && counts.AreOrders()):
		return input.Errorf("env.count_noise has no bearing, as it is for counts of orders without a column sigma")
	case given["atoms"] != nil && sensor != nil && sensor.Readout.Noise == 0:
		return input.Errorf("env.atoms has no bearing without env.count_noise, as the counts give the atoms")
	case given["cycle"] != nil && len(counts.Shots) == 1:
		return input.Errorf("env.cycle has no bearing on one shot")
	}
	return nil
}

func (c *estimateCmd) prior(p *loadedProtocol) (prior metrology.Interval, err error) {
	sensor := p.Problem.Sensor()
	if c.Range == "" || sensor == nil {
		return prior, nil
	}
	given, err := c.envSettings()
	if err != nil {
		return prior, err
	}
	if key := sensor.Parameter.Quantity().Key; given[key] != nil {
		return prior, input.Errorf("env.%s only centres the default prior, so it has no bearing beside --range", key)
	}
	dimension := sensor.Parameter.Quantity().Dimension
	low, high, _ := strings.Cut(c.Range, ":")
	if prior.Low, err = protocol.ParseQuantity("--range LOW:HIGH", low, dimension, p.Units); err != nil {
		return prior, err
	}
	if prior.High, err = protocol.ParseQuantity("--range LOW:HIGH", high, dimension, p.Units); err != nil {
		return prior, err
	}
	bare := func(text string) bool {
		_, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		return err == nil
	}
	switch {
	case bare(low) != bare(high):
		return prior, input.Errorf("--range: give both ends of %q with a unit, or neither", c.Range)
	case !(prior.Low < prior.High):
		return prior, input.Errorf("--range: %q does not rise from LOW to HIGH", c.Range)
	}
	return prior, nil
}
