package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"
	"strings"
)

// A Page is one HTML file.
type Page struct {
	Title, Subtitle string
	Sections        []Section
}

// A Section is a heading and what follows it. Plots stand side by side where there is room.
type Section struct {
	Title  string
	Blocks []Block
}

// A Block is a Text, Warning, Facts, Table, Plot or Images.
type Block interface {
	// view names the block's template, and returns the data for it.
	view() (name string, data any, err error)
}

// Text is a paragraph.
type Text string

// A Warning is a paragraph that must not be missed.
type Warning string

// Facts are a row of headline figures.
type Facts []Fact

// A Fact is a figure shown large, between its label and a note.
type Fact struct{ Label, Value, Note string }

// A Table has rows of text. Columns of numbers are aligned to the right.
type Table struct {
	Caption string
	Header  []string // optional
	Rows    [][]string
}

func (t Text) view() (string, any, error)    { return "text", t, nil }
func (w Warning) view() (string, any, error) { return "warning", w, nil }
func (f Facts) view() (string, any, error)   { return "facts", f, nil }

func (t Table) view() (string, any, error) {
	columns := len(t.Header)
	for _, row := range t.Rows {
		columns = max(columns, len(row))
	}
	numbers := make([]int, columns)
	for _, row := range t.Rows {
		for i, cell := range row {
			if strings.IndexAny(strings.TrimLeft(cell, "+-−±[<>≥ "), "0123456789–") == 0 {
				numbers[i]++
			}
		}
	}
	numeric := make([]bool, len(numbers))
	for i, count := range numbers {
		numeric[i] = 2*count > len(t.Rows)
	}
	return "table", struct {
		Table
		Numeric []bool
	}{t, numeric}, nil
}

// Number formats x to four significant digits, and NaN as a dash.
func Number(x float64) string {
	switch {
	case math.IsNaN(x):
		return "–"
	case math.Abs(x) >= 1e3 && math.Abs(x) < 1e7:
		return strconv.FormatFloat(x, 'f', 0, 64)
	case x > 0.99 && x < 1: // what a fidelity lacks of 1 gets two digits
		return strconv.FormatFloat(x, 'g', min(2-int(math.Ceil(math.Log10(1-x))), 7), 64)
	}
	return shortExponent.Replace(strconv.FormatFloat(x, 'g', 4, 64))
}

// Round returns x to that many significant digits.
func Round(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it has just been formatted
	return rounded
}

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

//go:embed page.html
var pageHTML string

// WriteHTML writes the page.
func (p Page) WriteHTML(w io.Writer) error {
	templates := template.New("page")
	render := func(b Block) (template.HTML, error) {
		name, data, err := b.view()
		if err != nil {
			return "", err
		}
		var out strings.Builder
		err = templates.ExecuteTemplate(&out, name, data)
		return template.HTML(out.String()), err //nolint:gosec // the output of an escaping template
	}
	template.Must(templates.Funcs(template.FuncMap{"render": render}).Parse(pageHTML))
	if err := templates.Execute(w, p); err != nil {
		return fmt.Errorf("making the report: %w", err)
	}
	return nil
}

// Plots lists the page's plots, in order.
func (p Page) Plots() []Plot {
	var plots []Plot
	for _, section := range p.Sections {
		for _, block := range section.Blocks {
			if plot, ok := block.(Plot); ok {
				plots = append(plots, plot)
			}
		}
	}
	return plots
}
