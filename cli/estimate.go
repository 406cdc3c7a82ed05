package cli

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gyrogym/gyrogym/analysis/page"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/lab"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/protocol"
)

type estimateCmd struct {
	protocolFlags
	Counts string `arg:"" name:"counts.csv" help:"The atoms that were counted: order,count or momentum,count (in ħk)."`
	Range  string `placeholder:"LOW:HIGH" help:"The flat prior: -1e-4:1e-4 or -1rad/s:1rad/s (default: ± a fringe)."`
	Report string `placeholder:"FILE.html" help:"Write a page of the posterior and fit, with data in FILE-data."`
	overwriteFlag
}

func (*estimateCmd) Help() string {
	return `Example:

	gyrogym evaluate run --omega 2e-5 --simulate counts.csv
	gyrogym estimate run counts.csv --range=-1e-4:1e-4`
}

func (c *estimateCmd) Run(ctx context.Context, con *console) error {
	guard := c.guard(c.Protocol, c.path(), c.Counts, c.Apparatus)
	if err := guard.Check(plannedPage(c.Report, page.EstimateFiles)...); err != nil {
		return err
	}
	p, err := c.load(con, append(lab.Unused(), "cycle")...)
	if err != nil {
		return err
	}
	prior, err := c.prior(p)
	if err != nil {
		return err
	}
	data, err := readInput(c.Counts)
	if err != nil {
		return err
	}
	counts, err := lab.ReadCounts(bytes.NewReader(data), c.Counts)
	if err != nil {
		return err
	}
	estimate, err := lab.NewEstimate(ctx, p.Protocol, p.Problem, counts, prior)
	if err != nil {
		return err
	}
	for _, warning := range estimate.Warnings {
		con.warn(warning)
	}
	full := page.Estimate(estimate, p.Units, filepath.Base(c.Counts))
	full.Subtitle = shell.Join(con.command)
	if err := writePage(ctx, guard, c.Report, full); err != nil {
		return err
	}
	return con.result(estimate.JSON(p.Units), func(w io.Writer) {
		printCaptioned(w, page.EstimateTable(estimate, p.Units))
	})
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
