package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/gyrogym/gyrogym/report"
)

// Widths, in a terminal's columns.
const (
	pageWidth   = 80
	gutter      = 2
	narrowText  = 20                       // a column of words is made no narrower
	narrowProse = 40                       // nor is one of descriptions
	slight      = 3                        // a cell is not wrapped to save so little
	longestWord = (pageWidth - gutter) / 2 // a longer one may be broken
)

// printCaptioned prints a report's table, its caption and an empty line.
func printCaptioned(w io.Writer, table report.Table) {
	if table.Header != nil {
		printTable(w, append([][]string{table.Header}, table.Rows...))
	}
	printf(w, "%s\n\n", table.Caption)
}

// printTable aligns rows in columns within the page's width, and loses no text. The first row is the header, a row of
// one cell is a heading, and a last column without a header holds descriptions.
//
// Where room is short it wraps the header, and then the cells. If that is not enough, descriptions go beneath their
// rows, and other columns go on in a further table, which repeats the first column.
func printTable(w io.Writer, rows [][]string) {
	columns := measure(rows)
	var beneath *column
	if last := len(columns) - 1; last > 1 && rows[0][last] == "" {
		columns[last].wrapped = min(columns[last].natural, narrowProse)
		if span(columns, wrapped) > pageWidth {
			columns, beneath = columns[:last], &columns[last]
		}
	}
	for {
		n := len(columns)
		for span(columns[:n], wrapped) > pageWidth {
			n--
		}
		part := fit(columns[:n])
		for _, row := range rows {
			printRow(w, row, part)
			if beneath != nil && n == len(columns) {
				printIndented(w, beneath.of(row))
			}
		}
		if n == len(columns) {
			return
		}
		fmt.Fprintln(w)
		columns = slices.Delete(columns, 1, n)
	}
}

// A column has its place in a row, and the widths that it needs.
type column struct {
	index   int
	natural int // with nothing wrapped
	body    int // with its header wrapped
	wrapped int // with its cells wrapped too
	width   int // what it gets
}

func body(c column) int    { return c.body }
func wrapped(c column) int { return c.wrapped }
func width(c column) int   { return c.width }

func (c column) of(row []string) string {
	if c.index < len(row) {
		return row[c.index]
	}
	return ""
}

// figure matches a number with its error or interval, which is easier to read on one line.
var figure = regexp.MustCompile(`^[^\pL]*(e[^\pL]+)*$`)

func measure(rows [][]string) (columns []column) {
	for r, row := range rows {
		if r > 0 && len(row) == 1 {
			continue
		}
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, column{index: i, wrapped: 1})
			}
			whole, least := uniseg.StringWidth(cell), 0
			for word := range strings.FieldsSeq(cell) {
				least = max(least, uniseg.StringWidth(word))
			}
			c := &columns[i]
			if r > 0 {
				c.body, least = max(c.body, whole), max(least, min(whole, narrowText))
			}
			if r > 0 && (figure.MatchString(cell) || whole-least <= slight) {
				least = whole
			}
			c.natural, c.body, c.wrapped = max(c.natural, whole), max(c.body, least), max(c.wrapped, least)
		}
	}
	// Any column must fit beside the first, whose names are the last to be broken.
	room := pageWidth
	for i := len(columns) - 1; i > 0; i-- {
		columns[i].wrapped = min(columns[i].wrapped, longestWord)
		room = min(room, pageWidth-gutter-columns[i].wrapped)
	}
	if columns != nil {
		columns[0].wrapped = min(columns[0].wrapped, room)
	}
	return columns
}

func span(columns []column, each func(column) int) int {
	total := -gutter
	for _, c := range columns {
		total += each(c) + gutter
	}
	return total
}

// fit gives the columns their widths, taking room from those that have most to spare.
func fit(columns []column) []column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		columns[i].width = min(c.natural, pageWidth)
	}
	for _, floor := range []func(column) int{body, wrapped} {
		spare := func(c column) int { return c.width - floor(c) }
		for span(columns, width) > pageWidth {
			roomiest := slices.MaxFunc(columns, func(a, b column) int { return spare(a) - spare(b) })
			if spare(roomiest) <= 0 {
				break
			}
			columns[slices.Index(columns, roomiest)].width--
		}
	}
	return columns
}

func printRow(w io.Writer, row []string, columns []column) {
	if len(row) == 1 {
		printf(w, "%s\n", row[0])
		return
	}
	var lines []string
	left := 0
	for _, c := range columns {
		for i, piece := range wrap(c.of(row), c.width) {
			if i == len(lines) {
				lines = append(lines, "")
			}
			lines[i] += strings.Repeat(" ", max(left-uniseg.StringWidth(lines[i]), 0)) + piece
		}
		left += c.width + gutter
	}
	for _, line := range lines {
		fmt.Fprintln(w, line)
	}
}

func printIndented(w io.Writer, text string) {
	const indent = "    "
	for _, line := range wrap(text, pageWidth-2*len(indent)) { // a command's help indents it again
		fmt.Fprintln(w, indent+line)
	}
}

// wrap breaks text into lines: between words, and within one that is too long for a line.
func wrap(text string, width int) (lines []string) {
	for _, line := range join(strings.Fields(text), " ", width) {
		var letters []string
		for graphemes := uniseg.NewGraphemes(line); graphemes.Next(); {
			letters = append(letters, graphemes.Str())
		}
		lines = append(lines, join(letters, "", width)...)
	}
	return lines
}

// join fills lines with pieces of text, and breaks none.
func join(pieces []string, separator string, width int) (lines []string) {
	for _, piece := range pieces {
		if last := len(lines) - 1; last >= 0 && uniseg.StringWidth(lines[last]+separator+piece) <= width {
			lines[last] += separator + piece
		} else {
			lines = append(lines, piece)
		}
	}
	return lines
}

// printf prints prose within the page's width. It never breaks a word, which may be a path.
func printf(w io.Writer, format string, args ...any) {
	var lines []string
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		lines = append(lines, breakAfter(line, ". ", "; ", ", ", " ")...)
	}
	fmt.Fprint(w, strings.Join(lines, "\n"))
}

// breakAfter breaks a line that is too long after the first of the marks, and what is still too long after the next.
func breakAfter(line string, marks ...string) []string {
	if len(marks) == 0 || uniseg.StringWidth(line) <= pageWidth {
		return []string{line}
	}
	var pieces []string
	for part := range strings.SplitAfterSeq(line, marks[0]) {
		pieces = append(pieces, breakAfter(strings.TrimSpace(part), marks[1:]...)...)
	}
	return join(pieces, " ", pageWidth)
}
