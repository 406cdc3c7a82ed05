package table

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// A Writer writes CSV in which text stays text. It keeps its first error for Flush.
type Writer struct {
	out   io.Writer
	csv   *csv.Writer
	cells []string
	err   error
}

// NewWriter returns a writer to w.
func NewWriter(w io.Writer) *Writer { return &Writer{out: w, csv: csv.NewWriter(w)} }

// Note writes a "# key = value" line. Control characters in the value become spaces.
func (w *Writer) Note(key string, value any) {
	text := strings.Map(func(r rune) rune { return max(r, ' ') }, fmt.Sprint(value))
	if w.Flush() == nil {
		_, w.err = fmt.Fprintf(w.out, "# %s = %s\n", key, guardParts(text))
	}
}

// Row writes a row. Numbers keep every digit, nil is an empty cell, and anything else goes through Text.
func (w *Writer) Row(cells ...any) {
	w.cells = w.cells[:0]
	for _, cell := range cells {
		switch cell := cell.(type) {
		case nil:
			w.cells = append(w.cells, "")
		case float64:
			w.cells = append(w.cells, strconv.FormatFloat(cell, 'g', -1, 64))
		default:
			w.cells = append(w.cells, Text(fmt.Sprint(cell)))
		}
	}
	_ = w.csv.Write(w.cells) // Flush reports it
}

// Columns writes a header, and then the columns, which are equally long.
func (w *Writer) Columns(names []string, columns ...[]float64) {
	row := make([]any, len(names))
	for i, name := range names {
		row[i] = name
	}
	w.Row(row...)
	for i := range columns[0] {
		for j, column := range columns {
			row[j] = column[i]
		}
		w.Row(row...)
	}
}

// Flush writes what is buffered, and returns the first error so far.
func (w *Writer) Flush() error {
	w.csv.Flush()
	if w.err == nil {
		w.err = w.csv.Error()
	}
	return w.err
}

const formulaStarts = "=+-@\t\r"

// partFormula matches a formula after anything at which some spreadsheet starts a cell. One that splits at
// semicolons does not heed the quotes of a file with commas, and none heeds a comment.
var partFormula = regexp.MustCompile(`([,;\t\r\n]"*)([-=+@])`)

func guardParts(text string) string { return partFormula.ReplaceAllString(text, "$1'$2") }

// Text puts an apostrophe before whatever a spreadsheet would run as a formula, with any separator.
// Numbers are left alone.
func Text(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return cell
	}
	if strings.IndexAny(strings.TrimLeft(cell, ` "`), formulaStarts) == 0 {
		cell = "'" + cell
	}
	return guardParts(cell)
}
