package table

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/internal/input"
)

// A Table holds the columns that were asked for.
type Table struct {
	Name    string
	Layout  int         // which of the layouts the header has
	Columns [][]float64 // in the layout's order; finite, and at least one row long
	Notes   []Note      // the "# key = value" lines above the first row

	lines []int32
}

// A Note is a "# key = value" line; a colon may stand for the equals sign, and the # be left out.
// Its key is in lower case.
type Note struct {
	Key, Value string
	Line       int
}

// Errorf returns an input error that names the file, and the line of a row.
func (t *Table) Errorf(row int, format string, args ...any) error {
	return errorAt(t.Name, int(t.lines[row]), format, args...)
}

// Read reads a table whose header has every name of one of the layouts, such as {"time", "phase"}, in any
// order and letter case. Other columns are ignored. Errors call the file name.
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
	return t, t.readRows(head, layouts[head.layout])
}

type header struct {
	line
	separator rune
	names     []string
	layout    int
	columns   []int // where each name of the layout stands
	body      lines
}

func asHeader(l line, layouts [][]string) *header {
	for _, separator := range separators {
		names := split(nil, strings.ToLower(l.text), separator)
		for i, layout := range layouts {
			columns := make([]int, len(layout))
			for j, name := range layout {
				columns[j] = slices.Index(names, name)
			}
			if !slices.Contains(columns, -1) {
				return &header{line: l, separator: separator, names: names, layout: i, columns: columns}
			}
		}
	}
	return nil
}

var note = regexp.MustCompile(`^\s*([A-Za-z_][\w. -]*?)\s*[=:]\s*(.*?)[\s,;]*$`)

// maxTop bounds the lines above the first row, so that a file of another kind is refused at once.
const maxTop = 1000

// readTop collects the notes, and finds the header: the last one above the first numbers, since a title
// may use the same words.
func (t *Table) readTop(text lines, layouts [][]string) (*header, error) {
	var head *header
	for range maxTop {
		l, ok := text.next()
		if !ok {
			break
		}
		if match := note.FindStringSubmatch(l.text); match != nil {
			t.Notes = append(t.Notes, Note{strings.ToLower(match[1]), match[2], l.number})
		} else if found := asHeader(l, layouts); found != nil && (head == nil || head.comment || !l.comment) {
			head, found.body = found, text
		} else if separator, share := bestSeparator(l.text); head != nil && !l.comment && share > 0 {
			if head.comment && len(split(nil, l.text, head.separator)) != len(head.names) {
				head.separator = separator // NumPy takes the header as typed, whatever separates the numbers
			}
			break
		}
	}
	if head == nil {
		wanted := make([]string, len(layouts))
		for i, layout := range layouts {
			wanted[i] = `"` + strings.Join(layout, ",") + `"`
		}
		return nil, input.Errorf("%s has no header with the columns %s", t.Name, strings.Join(wanted, " or "))
	}
	for _, column := range head.columns {
		if slices.Contains(head.names[column+1:], head.names[column]) {
			return nil, errorAt(t.Name, head.number, "two columns are called %q", head.names[column])
		}
	}
	return head, nil
}

func (t *Table) readRows(head *header, names []string) error {
	numbers := numbers{separator: head.separator}
	var cells []string
	for l, ok := head.body.next(); ok; l, ok = head.body.next() {
		if l.comment {
			continue
		}
		cells = split(cells[:0], l.text, head.separator)
		// Between spaces an empty cell cannot be seen, so a short row could have its cells in any column.
		if len(cells) > len(head.names) || head.separator == ' ' && len(cells) < len(head.names) {
			return errorAt(t.Name, l.number, "the row has %d cells but the header has %d (numbers with commas need semicolons or tabs between them)",
				len(cells), len(head.names))
		}
		for i, column := range head.columns {
			cell := ""
			if column < len(cells) {
				cell = cells[column]
			}
			x, err := numbers.parse(cell, l.number)
			if err != nil {
				return errorAt(t.Name, l.number, "%s: %w", names[i], err)
			}
			t.Columns[i] = append(t.Columns[i], x)
		}
		t.lines = append(t.lines, int32(l.number))
	}
	if len(t.lines) == 0 {
		return errorAt(t.Name, head.number, "there are no rows below the header")
	}
	return numbers.check(t.Name)
}
