package benchmarks

import (
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/gyrogym/gyrogym/internal/folder"
	"github.com/gyrogym/gyrogym/internal/table"
	"github.com/gyrogym/gyrogym/report"
)

// ReportFile is the report in a comparison's folder.
const ReportFile = "report.html"

const (
	summaryFile     = "summary.csv"
	runsFile        = "runs.csv"
	improvementFile = "improvement.csv"
	resultsFile     = "results.jsonl"
	runsFolder      = "runs"
	plotsFolder     = "report-data"

	suiteColumn = "suite" // the third of runsFile, if it is a suite's
)

// Data are a table for CSV or JSON, with nil for what is missing.
type Data struct {
	Columns []string
	Rows    [][]any
}

func (d *Data) add(values ...any) { d.Rows = append(d.Rows, withNils(values)) }

// withNils puts nil in the place of NaN and of empty text.
func withNils(values []any) []any {
	for i, value := range values {
		if x, ok := value.(float64); ok && math.IsNaN(x) || value == "" {
			values[i] = nil
		}
	}
	return values
}

// Objects returns each row by the names of its columns.
func (d Data) Objects() []map[string]any {
	objects := make([]map[string]any, len(d.Rows))
	for i, row := range d.Rows {
		objects[i] = map[string]any{}
		for j, value := range row {
			objects[i][d.Columns[j]] = value
		}
	}
	return objects
}

type writer = func(io.Writer) error

func csvWriter(d Data) writer {
	return func(w io.Writer) error {
		out := table.NewWriter(w)
		var header []any
		for _, name := range d.Columns {
			header = append(header, name)
		}
		out.Row(header...)
		for _, row := range d.Rows {
			out.Row(row...)
		}
		return out.Flush()
	}
}

// save writes the files, the report, and each of its plots as a picture and as data.
func (c Comparison) save(page report.Page, files map[string]writer) (err error) {
	for _, name := range []string{runsFolder, plotsFolder} { // the first marks the folder, even if nothing is trained
		if err := os.MkdirAll(filepath.Join(c.Dir, name), 0o777); err != nil {
			return err
		}
	}
	files[ReportFile] = page.WriteHTML
	for _, plot := range page.Plots() {
		name := filepath.Join(plotsFolder, plot.FileName())
		files[name+".svg"], files[name+".csv"] = plot.WriteSVG, plot.WriteCSV
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) { // summaryFile and runsFile first
		err = errors.Join(err, folder.Update(filepath.Join(c.Dir, name), files[name], c.Warn))
	}
	return err
}
