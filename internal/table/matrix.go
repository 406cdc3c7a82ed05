package table

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/input"
)

// A Matrix is one or more frames of finite numbers, row by row.
type Matrix struct {
	Frames, Rows, Cols int
	Values             []float64
}

const (
	maxMatrixRows = 2_000_000
	maxLabels     = 2 // columns of them: a frame's, and a row's
	minFrameRows  = 8 // fewer, between empty lines, are spacing
	minSeries     = 7 // fewer numbers could be evenly spaced by chance
)

// ReadMatrix reads rectangles of one size, at least two columns wide, without the notes around them and the labels
// of their rows and columns. Numbers are labels if they are evenly spaced, and those beside them are not.
// A frame ends at a title or an empty line, or where the labels start again. Errors call the file name.
func ReadMatrix(ctx context.Context, r io.Reader, name string) (Matrix, error) {
	text, err := readLines(r, name)
	if err != nil {
		return Matrix{}, err
	}
	g := &grid{name: name}
	if err := g.scan(ctx, text); err != nil {
		return Matrix{}, err
	}
	g.labels = g.countLabels()
	g.dropHeaders()
	if err := g.checkRows(); err != nil {
		return Matrix{}, err
	}
	frames := g.frames()
	if err := g.checkFrames(frames); err != nil {
		return Matrix{}, err
	}
	values := g.values[:0]
	for _, row := range g.rows {
		values = append(values, g.cells(row)[g.labels:]...)
	}
	return Matrix{len(frames), len(frames[0]), g.rows[0].width - g.labels, values}, g.numbers.check(name)
}

// A grid is a file's rows of numbers, with their labels.
type grid struct {
	name    string
	numbers numbers
	values  []float64 // NaN for a word
	rows    []gridRow
	labels  int // the columns that hold them
}

type gridRow struct {
	line, start, width int
	head               [maxLabels]string
	words              int  // the cells of head, up to the last that is no number
	titled             bool // a title or a header stands above it
}

func (g *grid) cells(row gridRow) []float64 { return g.values[row.start:][:row.width] }

func (g *grid) scan(ctx context.Context, text lines) error {
	var cells []string
	var lost error // a last row without numbers must not pass for a note
	titled := false
	for l, ok := text.next(); ok && (g.rows != nil || l.number <= maxTop); l, ok = text.next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if l.comment {
			continue
		}
		if g.rows == nil {
			// Mostly numbers is enough: a damaged first row must be an error, not a title.
			separator, share := bestSeparator(l.text)
			if share <= 0.5 {
				continue
			}
			g.numbers.separator = separator
		}
		cells = split(cells[:0], l.text, g.numbers.separator)
		if g.rows != nil && isNote(cells, g.rows[0].width) {
			if !titled && len(cells) == g.rows[len(g.rows)-1].width {
				lost = errorAt(g.name, l.number, "the row holds words in place of numbers")
			}
			titled = true
			continue
		}
		if err := g.add(cells, l.number, titled); err != nil {
			return err
		}
		titled, lost = false, nil
	}
	if g.rows == nil {
		return input.Errorf("%s has no rows of numbers", g.name)
	}
	return lost
}

func isWord(cell string) bool {
	x, ok := parse(cell)
	return !ok || math.IsNaN(x) || math.IsInf(x, 0)
}

// isNote tells a title or a note from a row of about the given width.
func isNote(cells []string, width int) bool {
	if len(cells) > 0 && !isWord(cells[0]) {
		return false
	}
	numeric := 0
	for _, cell := range cells {
		if _, ok := parse(cell); ok {
			numeric++
		}
	}
	return 2*numeric <= len(cells) || 2*len(cells) < width
}

func (g *grid) add(cells []string, line int, titled bool) error {
	if len(g.rows) == maxMatrixRows {
		return input.Errorf("%s has more rows than the limit of %d", g.name, maxMatrixRows)
	}
	row := gridRow{line: line, start: len(g.values), width: len(cells), titled: titled}
	copy(row.head[:], cells)
	for i, cell := range cells {
		x, err := g.numbers.parse(cell, line)
		if err != nil {
			if i >= maxLabels {
				return errorAt(g.name, line, "column %d: %w", i+1, err)
			}
			x, row.words = math.NaN(), i+1
		}
		g.values = append(g.values, x)
	}
	g.rows = append(g.rows, row)
	return nil
}

// unevenness is how far numbers stray from an arithmetic series, in its steps.
func unevenness(x []float64) float64 {
	if len(x) < minSeries {
		return math.Inf(1)
	}
	step, stray := (x[len(x)-1]-x[0])/float64(len(x)-1), 0.0
	for i := range x {
		stray = max(stray, math.Abs(x[i]-x[0]-float64(i)*step))
	}
	if step == 0 || math.IsNaN(stray) {
		return math.Inf(1)
	}
	return stray / math.Abs(step)
}

// even allows for coordinates that were rounded.
func even(x []float64) bool { return unevenness(x) <= 0.1 }

// areLabels tells indices or coordinates from pixels, and from a gradient, which the pixels beside it share.
func areLabels(x, beside []float64) bool { return even(x) && unevenness(beside) > 0.5 }

func (g *grid) column(rows []gridRow, i int) (x []float64) {
	for _, row := range rows {
		if i < row.width {
			x = append(x, g.cells(row)[i])
		}
	}
	return x
}

// countLabels looks at the first few rows, apart from one that may be a header.
func (g *grid) countLabels() int {
	rows := g.rows[1:min(len(g.rows), 1+minSeries)]
	for n := maxLabels; n > 0 && len(rows) > 1; n-- {
		named := !slices.ContainsFunc(rows, func(row gridRow) bool { return row.words != n })
		first, second := rows[0].head[n-1], rows[1].head[n-1]
		margin := first == "" && second == ""
		if rows[0].width > n+1 && (named && (first != second || margin) ||
			areLabels(g.column(rows, n-1), g.column(rows, n))) {
			return n
		}
	}
	return 0
}

// dropHeaders removes a first row of labels, and its repeats above later frames.
func (g *grid) dropHeaders() {
	if len(g.rows) < 2 {
		return
	}
	header, below := g.rows[0], g.rows[1]
	// A header may have words, or nothing at all, above the rows' labels.
	missing := below.width - header.width
	corner := missing + header.words
	cols := below.width - max(g.labels, corner)
	if missing < 0 || corner > maxLabels || cols < 2 {
		return
	}
	last := func(row gridRow) []float64 { return g.cells(row)[max(row.width-cols, 0):] }
	switch {
	case corner > below.words && (even(last(header)) || corner <= g.labels && header.head[0] == ""):
		g.labels = below.width - cols
	case !areLabels(last(header), last(below)):
		return
	}
	rows, titled := g.rows[:0], false
	for _, row := range g.rows {
		if row.head == header.head && row.width == header.width && slices.Equal(last(row), last(header)) {
			titled = true
			continue
		}
		row.titled = row.titled || titled
		rows, titled = append(rows, row), false
	}
	g.rows = rows
}

func (g *grid) checkRows() error {
	if len(g.rows) == 0 {
		return input.Errorf("%s has labels, but no rows of numbers", g.name)
	}
	for _, row := range g.rows {
		if width := g.rows[0].width; row.width != width {
			return errorAt(g.name, row.line, "the row has %d cells but those above have %d", row.width, width)
		}
		if row.words > g.labels {
			_, err := g.numbers.parse(row.head[row.words-1], row.line)
			return errorAt(g.name, row.line, "column %d: %w", row.words, err)
		}
	}
	return nil
}

func (g *grid) frames() (frames [][]gridRow) {
	label := func(int) string { return "" }
	if g.labels > 0 {
		label = func(i int) string { return g.rows[i].head[g.labels-1] }
	}
	spacing := math.MaxInt // some files have an empty line after every row
	for i := 1; i < len(g.rows); i++ {
		spacing = min(spacing, g.rows[i].line-g.rows[i-1].line)
	}
	start, lastGap := 0, 0
	for i := 1; i < len(g.rows); i++ {
		starts := label(i) == label(0)
		if label(0) == "" {
			gap := g.rows[i].line-g.rows[i-1].line > spacing
			starts = gap && i-lastGap >= minFrameRows
			if gap {
				lastGap = i
			}
		}
		if starts || g.rows[i].titled {
			frames, start = append(frames, g.rows[start:i]), i
		}
	}
	return append(frames, g.rows[start:])
}

func (g *grid) checkFrames(frames [][]gridRow) error {
	for _, rows := range frames {
		if len(rows) != len(frames[0]) {
			return errorAt(g.name, rows[0].line, "a frame of %d rows starts here, but the first has %d "+
				"(a line without numbers parts two frames)", len(rows), len(frames[0]))
		}
		if err := g.checkNoLabelsWithin(rows); err != nil {
			return err
		}
		if g.labels == 0 || len(rows) < minSeries || rows[0].words == g.labels {
			continue
		}
		if !even(g.column(rows, g.labels-1)) {
			return errorAt(g.name, rows[0].line, "column %d should number the rows, but is uneven: "+
				"is a row missing or there twice, or the header damaged?", g.labels)
		}
	}
	return nil
}

// checkNoLabelsWithin refuses a column of pixels that counts the rows, as a table's index does once it is moved.
func (g *grid) checkNoLabelsWithin(rows []gridRow) error {
	for i := g.labels + 1; i < rows[0].width && len(rows) >= minSeries; i++ {
		first := g.cells(rows[0])[i]
		counts := first == 0 || first == 1
		for n := 1; counts && n < len(rows); n++ {
			counts = g.cells(rows[n])[i] == first+float64(n)
		}
		if counts && areLabels(g.column(rows, i), g.column(rows, i-1)) {
			return errorAt(g.name, rows[0].line, "column %d counts the rows: put it first, or leave it out", i+1)
		}
	}
	return nil
}
