package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/internal/atomicfile"
	"github.com/gyrogym/gyrogym/internal/shell"
	"github.com/gyrogym/gyrogym/report"
)

func (c *evaluateCmd) writeReport(ctx context.Context, con *console, p *loadedProtocol, summary *analysis.Summary, e evaluation) error {
	if c.Report == "" && c.Picture == "" {
		return nil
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
	if c.Picture != "" {
		if err := atomicfile.Write(c.Picture, func(w io.Writer) error { return report.WritePNG(w, summary.MainPlots(page)...) }); err != nil {
			return err
		}
	}
	return writePage(c.Report, page)
}

func dataFolder(pagePath string) string {
	return strings.TrimSuffix(pagePath, filepath.Ext(pagePath)) + "-data"
}

// writePage saves a page, if it has a path, and beside it each plot and its data.
func writePage(path string, page report.Page) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(dataFolder(path), 0o750); err != nil {
		return err
	}
	for _, plot := range page.Plots() {
		name := filepath.Join(dataFolder(path), plot.FileName())
		for extension, write := range map[string]func(io.Writer) error{".csv": plot.WriteCSV, ".svg": plot.WriteSVG} {
			if err := atomicfile.Write(name+extension, write); err != nil {
				return err
			}
		}
	}
	return atomicfile.Write(path, page.WriteHTML)
}
