package cli

import (
	"context"
	"io"
	"path/filepath"
	"regexp"
	"runtime/debug"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/report"
)

// evaluatePlots matches the files of the report's plots, so that one in their way is refused before any work.
var evaluatePlots = regexp.MustCompile(`^(aliases\.|belt-(momentum|position)|schmidt-weights\.|the-two-path-loop\.|` +
	`final-(momentum-distribution|populations)\.|bayesian-reconstruction-|false-rotation-from-|` +
	`(density|shaking)-(protocol|two-path)\.|(momentum|position)-along-|[a-z-]+-against-)`)

// write saves the report, the picture and the counts, as far as they were asked for.
func (c *evaluateCmd) write(ctx context.Context, con *console, p *loadedProtocol, summary *analysis.Summary,
	e evaluation, counts output.File,
) error {
	if c.Report == "" && c.Picture == "" {
		return c.outputs().Write(ctx, counts)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(300)) // hundreds of short simulations leave much garbage and little else
	bar := con.progress("report")
	sections, err := summary.Report(ctx, p.Units, func(done float64) { bar.set(done, "") })
	if bar.close(); err != nil {
		return err
	}
	top := summary.Headline()
	if warning := e.Belt.Warning(); warning != "" {
		top = append(top, report.Warning(warning))
	}
	if e.Laboratory != nil {
		top = append(top, e.Laboratory.Table)
	}
	if p.Command != "" {
		top = append(top, report.Text("Made by: "+p.Command))
	}
	page := report.Page{Title: "Protocol " + filepath.Base(c.Protocol), Subtitle: shell.Join(con.command), Sections: append([]report.Section{{Blocks: top}}, sections...)}
	if e.Plane != nil {
		plane, err := e.Plane.Section(p.Units)
		if err != nil {
			return err
		}
		page.Sections = append(page.Sections, plane)
	}
	picture := output.File{Path: c.Picture, Kind: output.Picture, Write: func(w io.Writer) error {
		return report.WritePNG(w, summary.MainPlots(page)...)
	}}
	return writePage(ctx, c.outputs(), c.Report, page, picture, counts)
}
