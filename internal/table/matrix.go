package table

import (
	"io"

	"github.com/gyrogym/gyrogym/internal/input"
)

// ReadMatrix reads a rectangle of finite numbers, at least two columns wide, row by row.
// Titles and column names above it are skipped. Errors call the file name.
func ReadMatrix(r io.Reader, name string) (values []float64, rows, cols int, err error) {
	text, err := readLines(r, name)
	if err != nil {
		return nil, 0, 0, err
	}
	var numbers numbers
	var cells []string
	for l, ok := text.next(); ok && (rows > 0 || l.number <= maxTop); l, ok = text.next() {
		if l.comment {
			continue
		}
		if rows == 0 {
			// Mostly numbers is enough: a damaged first row must be an error, not a title.
			separator, share := bestSeparator(l.text)
			if share <= 0.5 {
				continue
			}
			numbers.separator, cols = separator, len(split(nil, l.text, separator))
		}
		if cells = split(cells[:0], l.text, numbers.separator); len(cells) != cols {
			return nil, 0, 0, errorAt(name, l.number, "the row has %d cells but those above have %d", len(cells), cols)
		}
		for i, cell := range cells {
			x, err := numbers.parse(cell, l.number)
			if err != nil {
				return nil, 0, 0, errorAt(name, l.number, "column %d: %w", i+1, err)
			}
			values = append(values, x)
		}
		rows++
	}
	if rows == 0 {
		return nil, 0, 0, input.Errorf("%s has no rows of numbers", name)
	}
	return values, rows, cols, numbers.check(name)
}
