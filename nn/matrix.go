package nn

import "github.com/gyrogym/gyrogym/internal/kernel"

const (
	panel = kernel.Panel
	block = panel * panel
)

// panels is the shape of a matrix that is cut into panels of 64 columns, each row-major and stored after the
// one before. Any run of rows in a panel is then contiguous, so the kernels need no packing.
type panels struct {
	rows   int // that there is room for
	cols   int
	stored int // columns, with the zeros that fill the last panel's last vector
}

func pad(n int) int { return (n + kernel.Pad - 1) &^ (kernel.Pad - 1) }

func (s *panels) count() int       { return (s.cols + panel - 1) / panel }
func (s *panels) width(p int) int  { return min(panel, s.cols-p*panel) }
func (s *panels) stride(p int) int { return min(panel, s.stored-p*panel) }

// offset is where a row of panel p starts.
func (s *panels) offset(p, row int) int { return p*panel*s.rows + row*s.stride(p) }

type matrix struct {
	panels
	data   []float32
	sparse bool     // its zeros, which come from a ReLU, are marked
	masks  []uint64 // of the numbers that are not zero, by panel and row
}

// reserve makes room for a batch. It keeps the content only if there was room already.
func (m *matrix) reserve(rows int) {
	if rows <= m.rows {
		return
	}
	m.rows = pad(rows)
	m.data = kernel.Aligned[float32](m.rows * m.stored)
	if m.sparse {
		m.masks = make([]uint64, m.rows*m.count())
	}
}

// from returns the data from a row of panel p onward.
func (m *matrix) from(p, row int) []float32 { return m.data[m.offset(p, row):] }

// top returns the first rows of panel p.
func (m *matrix) top(p, rows int) []float32 { return m.from(p, 0)[:rows*m.stride(p)] }

// marks returns the masks from a row of panel p onward, or nil if there are none.
func (m *matrix) marks(p, row int) []uint64 {
	if !m.sparse {
		return nil
	}
	return m.masks[p*m.rows+row:]
}

// finish is the given one if the matrix is sparse.
func (m *matrix) finish(f kernel.Finish) kernel.Finish {
	if !m.sparse {
		return kernel.Plain
	}
	return f
}

// finishPanel does to the first rows of panel p what ends a product, with the marks of a matrix of the same shape.
func (m *matrix) finishPanel(f kernel.Finish, marked *matrix, p, rows int) {
	product := kernel.Product{Cols: m.stride(p), Depth: 1, A: zeros, AStride: 1, B: zeros, Finish: f} // adds nothing
	for row := 0; row < rows; row += len(zeros) {
		product.Rows, product.C, product.Marks = min(len(zeros), rows-row), m.from(p, row), marked.marks(p, row)
		product.Run()
	}
}

// addRows adds the first rows of panel p to sums.
func (m *matrix) addRows(sums []float32, p, rows int) {
	product := kernel.Product{Rows: 1, Cols: m.stride(p), C: sums, A: ones, AStride: panel}
	for row := 0; row < rows; row += panel {
		product.B, product.Depth = m.from(p, row), min(panel, rows-row)
		product.Run()
	}
}

// flat reports whether the data is plain rows, as callers give and take them.
func (m *matrix) flat() bool { return m.cols == m.stored && m.cols <= panel }

// load copies plain rows in.
func (m *matrix) load(src []float32) {
	if m.flat() {
		copy(m.data, src)
		return
	}
	rows := len(src) / m.cols
	for p := range m.count() {
		for row := range rows {
			copy(m.from(p, row)[:m.width(p)], src[row*m.cols+p*panel:])
		}
	}
}

// store copies the first rows out, as many as dst holds.
func (m *matrix) store(dst []float32) {
	if m.flat() {
		copy(dst, m.data)
		return
	}
	rows := len(dst) / m.cols
	for p := range m.count() {
		for row := range rows {
			copy(dst[row*m.cols+p*panel:], m.from(p, row)[:m.width(p)])
		}
	}
}

// view returns the first rows as plain ones, through the buffer if it must.
func (m *matrix) view(rows int, buffer *[]float32) []float32 {
	n := rows * m.cols
	if m.flat() {
		return m.data[:n:n]
	}
	if len(*buffer) < n {
		*buffer = make([]float32, n)
	}
	m.store((*buffer)[:n])
	return (*buffer)[:n:n]
}
