package table

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
)

// A Table holds the columns that were asked for.
type Table struct {
	Name    string
	Layout  int         // which of the layouts the header has
	Columns [][]float64 // in the layout's order; finite, and at least one row long; nil if optional and absent
	Labels  []string    // the cells of the layout's column of text, if it has one
	Notes   []Note
	Tail    string // the last row as it stands, if no line end follows it

	lines []int32 // of the rows; nil for arrays
}

// Errorf returns an input error that names the file, and the line of a row.
func (t *Table) Errorf(row int, format string, args ...any) error {
	if t.lines == nil {
		return input.Errorf("%s, index %d: %w", t.Name, row, fmt.Errorf(format, args...))
	}
	return errorAt(t.Name, int(t.lines[row]), format, args...)
}

// Read reads a table whose header has every name of one of the layouts, such as {"time", "phase"}, in any
// order and letter case. A name that ends in ? is optional, one that starts with $ holds text, and other columns
// are ignored. The header may come again, as in files that were joined. Errors call the file name.
func Read(r io.Reader, name string, layouts ...[]string) (*Table, error) {
	text, err := readLines(r, name)
	if err != nil {
		return nil, err
	}
	t := &Table{Name: name}
	head, err := t.readTop(text, layouts)
	if err != nil {
		return nil, err
	}
	t.Layout, t.Columns = head.layout, make([][]float64, len(head.columns))
	return t, t.readRows(head, layouts)
}

// FromArrays returns the table of a binary file, from the text of its notes and a column for each name of a layout.
func FromArrays(name, notes string, layout []string, columns [][]float64) (*Table, error) {
	t := &Table{Name: name, Columns: columns}
	text := lines{rest: notes}
	for l, ok := text.next(); ok; l, ok = text.next() {
		t.addNote(l)
	}
	for i, column := range columns {
		title, optional := strings.CutSuffix(layout[i], "?")
		row := slices.IndexFunc(column, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
		switch {
		case optional && column == nil:
		case len(column) == 0:
			return nil, input.Errorf("%s has no values of %s", name, title)
		case len(column) != len(columns[0]):
			return nil, input.Errorf("%s has %d values of %s but %d of %s",
				name, len(columns[0]), layout[0], len(column), title)
		case row >= 0:
			return nil, t.Errorf(row, "%s: %g is not a finite number", title, column[row])
		}
	}
	return t, nil
}

type header struct {
	line
	separator rune
	names     []string
	layout    int
	columns   []int // where each name of the layout stands, or -1
	labels    int   // where the column of text stands, or -1
	body      lines
}

func asHeader(l line, layouts [][]string) *header {
	for _, separator := range separators {
		names := split(nil, strings.ToLower(l.text), separator)
		for i, layout := range layouts {
			columns, labels, whole := make([]int, len(layout)), -1, true
			for j, name := range layout {
				name, optional := strings.CutSuffix(name, "?")
				name, isText := strings.CutPrefix(name, "$")
				columns[j] = slices.Index(names, name)
				whole = whole && (optional || columns[j] >= 0)
				if isText {
					labels = columns[j]
				}
			}
			if whole {
				return &header{line: l, separator: separator, names: names, layout: i, columns: columns, labels: labels}
			}
		}
	}
	return nil
}

// repeatedIn returns the header of a further file that starts at l: h's names again, in any order. Else it is nil.
func (h *header) repeatedIn(l line, layouts [][]string) *header {
	again := asHeader(l, layouts)
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	if again == nil || l.comment && !h.comment || !slices.Equal(sorted(again.names), sorted(h.names)) {
		return nil
	}
	if again.comment {
		again.separator = h.separator
	}
	return again
}

// maxTop bounds the lines above the first row, so that a file of another kind is refused at once.
const maxTop = 1000

// readTop collects the notes above the first numbers, and finds the header: the last one there, since a title
// may use the same words.
func (t *Table) readTop(text lines, layouts [][]string) (*header, error) {
	var head *header
	for range maxTop {
		l, ok := text.next()
		if !ok {
			break
		}
		found, signed := asHeader(l, layouts), signedNote.MatchString(l.text)
		if found != nil && !signed && (head == nil || head.comment || !l.comment) {
			head, found.body = found, text
			continue
		}
		separator, share := bestSeparator(l.text)
		if head != nil && !signed && !l.comment && share > 0 {
			if head.comment && len(split(nil, l.text, head.separator)) != len(head.names) {
				head.separator = separator // NumPy takes the header as typed, whatever separates the numbers
			}
			break
		}
		t.addNote(l)
	}
	if head == nil {
		wanted := make([]string, len(layouts))
		for i, layout := range layouts {
			needed := slices.DeleteFunc(slices.Clone(layout), func(name string) bool {
				return strings.HasSuffix(name, "?")
			})
			wanted[i] = `"` + strings.Join(needed, ",") + `"`
		}
		return nil, input.Errorf("%s has no header with the columns %s", t.Name, strings.Join(wanted, " or "))
	}
	for _, column := range head.columns {
		if column >= 0 && slices.Contains(head.names[column+1:], head.names[column]) {
			return nil, errorAt(t.Name, head.number, "two columns are called %q", head.names[column])
		}
	}
	// Those below the header are read with the rows.
	t.Notes = slices.DeleteFunc(t.Notes, func(n Note) bool { return n.Line > head.number })
	return head, nil
}

func (t *Table) readRows(head *header, layouts [][]string) error {
	numbers := numbers{separator: head.separator}
	body := head.body
	var cells []string
	for l, ok := body.next(); ok; l, ok = body.next() {
		var err error
		if !l.comment {
			cells = split(cells[:0], l.text, head.separator)
			err = t.addRow(l, cells, head, &numbers)
			if err == nil {
				continue
			}
		}
		switch again := head.repeatedIn(l, layouts); {
		case again != nil:
			head = again
		case l.comment:
			t.addNote(l)
		case asHeader(l, layouts) != nil:
			return errorAt(t.Name, l.number, "this header has other columns than that of line %d", head.number)
		case l.unended:
			return errorAt(t.Name, l.number, "%w; the file ends within this row, so it may be cut off", err)
		default:
			return errorAt(t.Name, l.number, "%w", err)
		}
	}
	if len(t.lines) == 0 {
		return errorAt(t.Name, head.number, "there are no rows below the header")
	}
	return numbers.check(t.Name)
}

func (t *Table) addRow(l line, cells []string, head *header, numbers *numbers) error {
	// Between spaces an empty cell cannot be seen, so a short row could have its cells in any column.
	if len(cells) > len(head.names) || head.separator == ' ' && len(cells) < len(head.names) {
		return fmt.Errorf("the row has %d cells but the header has %d "+
			"(numbers with commas need semicolons or tabs between them)", len(cells), len(head.names))
	}
	for i, column := range head.columns {
		if column < 0 {
			continue
		}
		cell := ""
		if column < len(cells) {
			cell = cells[column]
		}
		if column == head.labels && cell != "" {
			continue
		}
		x, err := numbers.parse(cell, l.number)
		if err != nil {
			return fmt.Errorf("%s: %w", head.names[column], err)
		}
		t.Columns[i] = append(t.Columns[i], x)
	}
	if head.labels >= 0 {
		t.Labels = append(t.Labels, cells[head.labels])
	}
	t.lines = append(t.lines, int32(l.number))
	if l.unended {
		t.Tail = l.text
	}
	return nil
}
