package cli

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/lattice"
	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/report"
)

type estimateCmd struct {
	protocolFlags
	Counts string `arg:"" name:"counts.csv" help:"The atoms that were counted: order,count or momentum,count (momentum in ħk)."`
	Range  string `placeholder:"LOW:HIGH" help:"The flat prior of Ω: in ω_r, or with units as in -1rad/s:1rad/s (default: a fringe on either side of Ω₀)."`
	Report string `placeholder:"FILE.html" help:"Write a page with the posterior and the fit, and their data in the folder FILE-data."`
	overwriteFlag
}

// estimatePlots matches the files of the page's plots.
var estimatePlots = regexp.MustCompile(`^(posterior|counts-and-the-model)\.`)

func (*estimateCmd) Help() string {
	return `Example:

	gyrogym evaluate run --omega 2e-5 --simulate counts.csv
	gyrogym estimate run counts.csv --range=-1e-4:1e-4`
}

type estimateResult struct {
	*analysis.Estimate
	Laboratory *analysis.EstimateInLaboratory `json:"laboratory,omitempty"`
}

func (c *estimateCmd) Run(ctx context.Context, con *console) error {
	guard := c.guard(c.Protocol, c.path(), c.Counts)
	if err := guard.Check(plannedPage(c.Report, estimatePlots)...); err != nil {
		return err
	}
	p, err := c.load(con)
	if err != nil {
		return err
	}
	prior, err := c.prior(p.Units)
	if err != nil {
		return err
	}
	data, err := readInput(c.Counts)
	if err != nil {
		return err
	}
	counts, err := analysis.ReadCounts(bytes.NewReader(data), c.Counts)
	if err != nil {
		return err
	}
	estimate, err := analysis.EstimateOmega(ctx, p.Protocol, p.Physics, counts, prior)
	if err != nil {
		return err
	}
	for _, warning := range estimate.Warnings {
		con.warn(warning)
	}
	page := report.Page{Title: "Rotation from " + filepath.Base(c.Counts), Subtitle: shell.Join(con.command), Sections: []report.Section{{Blocks: estimate.Blocks(p.Units)}}}
	if err := writePage(ctx, guard, c.Report, page); err != nil {
		return err
	}
	return con.result(estimateResult{estimate, estimate.In(p.Units)}, func(w io.Writer) { printCaptioned(w, estimate.Table(p.Units)) })
}

func (c *estimateCmd) prior(units *lattice.Units) (prior metrology.Interval, err error) {
	if c.Range == "" {
		return prior, nil
	}
	low, high, _ := strings.Cut(c.Range, ":")
	if strings.HasSuffix(low, "rad/s") != strings.HasSuffix(high, "rad/s") {
		return prior, input.Errorf("--range: give both ends of %q in rad/s, or neither", c.Range)
	}
	if prior.Low, err = parseOmega("--range LOW:HIGH", low, units); err != nil {
		return prior, err
	}
	if prior.High, err = parseOmega("--range LOW:HIGH", high, units); err == nil && !(prior.Low < prior.High) {
		err = input.Errorf("--range: %q does not rise from LOW to HIGH", c.Range)
	}
	return prior, err
}
