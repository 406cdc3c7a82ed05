package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gyrogym/gyrogym/internal/output"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/train"
)

// overwriteFlag is --overwrite, for a command to embed.
type overwriteFlag struct {
	Overwrite bool `help:"Replace whatever is in an output's way, unless this command reads it."`

	aside *output.Aside
}

func (f *overwriteFlag) useAside(aside *output.Aside) { f.aside = aside }

// runGuarded runs a command, and lets what it has replaced go only if all of it succeeds.
func runGuarded(ctx context.Context, command *kong.Context, con *console) error {
	aside := &output.Aside{}
	if writer, ok := command.Selected().Target.Addr().Interface().(interface{ useAside(*output.Aside) }); ok {
		writer.useAside(aside)
	}
	err := command.Run(con)
	interrupted := ctx.Err() != nil
	note, unsettled := aside.Settle(err == nil && !interrupted, interrupted)
	if note != "" {
		con.warn(note)
	}
	return errors.Join(err, unsettled)
}

// guard decides on the outputs of a command that reads these files and folders.
func (f overwriteFlag) guard(inputs ...string) output.Guard {
	return output.Guard{Inputs: inputs, Overwrite: f.Overwrite, Option: "--overwrite", Aside: f.aside}
}

// filesNamed lists the settings that may name a file to read, such as agent.start.
func filesNamed(config train.Config) (names []string) {
	for _, value := range config.Values() {
		if name, ok := value.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

func dataFolder(pagePath string) string {
	return strings.TrimSuffix(pagePath, filepath.Ext(pagePath)) + "-data"
}

var plotKinds = map[string]*output.Kind{".csv": output.PlotData, ".svg": output.Plot}

// plannedPage lists, before a page is made, its file and those in its data folder that it may replace.
// The names of its plots match plots.
func plannedPage(path string, plots *regexp.Regexp) []output.File {
	if path == "" {
		return nil
	}
	files := []output.File{{Path: path, Kind: output.Report}}
	entries, err := os.ReadDir(dataFolder(path))
	if err != nil && !errors.Is(err, os.ErrNotExist) { // then Check refuses any file there
		return append(files, output.File{Path: filepath.Join(dataFolder(path), "*.csv"), Kind: output.PlotData})
	}
	for _, entry := range entries {
		if kind := plotKinds[filepath.Ext(entry.Name())]; kind != nil && plots.MatchString(entry.Name()) {
			files = append(files, output.File{Path: filepath.Join(dataFolder(path), entry.Name()), Kind: kind})
		}
	}
	return files
}

// writePage saves a page if it has a path, each plot and its data beside it, and the command's other files.
func writePage(ctx context.Context, guard output.Guard, path string, page report.Page, files ...output.File) error {
	if path == "" {
		return guard.Write(ctx, files...)
	}
	if err := os.MkdirAll(dataFolder(path), 0o777); err != nil {
		return err
	}
	for _, plot := range page.Plots() {
		name := filepath.Join(dataFolder(path), plot.FileName())
		files = append(files,
			output.File{Path: name + ".csv", Kind: output.PlotData, Write: plot.WriteCSV},
			output.File{Path: name + ".svg", Kind: output.Plot, Write: plot.WriteSVG})
	}
	return guard.Write(ctx, append(files, output.File{Path: path, Kind: output.Report, Write: page.WriteHTML})...)
}
