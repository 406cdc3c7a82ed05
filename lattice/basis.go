package lattice

import "github.com/gyrogym/gyrogym/internal/kernel"

// A basis lays a grid out in the blocks of package kernel. A plane wave fills its one block with copies of q = 0.
type basis[T kernel.Float] struct {
	q, envelope []float64
	lanes       []T // the q of each lane
	reach       int
}

func newBasis[T kernel.Float](sigma float64, g Grid) basis[T] {
	b := basis[T]{reach: g.Reach}
	b.setQuasimomenta(g.quasimomenta(sigma))
	return b
}

func (b *basis[T]) setQuasimomenta(q, envelope []float64) {
	b.q, b.envelope = q, envelope
	b.lanes = kernel.Aligned[T](max(len(q), kernel.Lanes[T]()))
	for i := range q {
		b.lanes[i] = T(q[i])
	}
}

func (b *basis[T]) orders() int    { return 2*b.reach + 1 }
func (b *basis[T]) blocks() int    { return len(b.lanes) / kernel.Lanes[T]() }
func (b *basis[T]) copies() int    { return len(b.lanes) / len(b.q) }
func (b *basis[T]) blockSize() int { return b.orders() * kernel.Row[T]() }

// size is the length of a sheet: the pair (c, d) on the whole grid.
func (b *basis[T]) size() int { return b.blocks() * b.blockSize() }

func (b *basis[T]) block(sheet []T, i int) []T { return sheet[i*b.blockSize():][:b.blockSize()] }

// index is the place of Re c in a sheet, for an order counted from the lowest.
func (b *basis[T]) index(order, lane int) int {
	lanes := kernel.Lanes[T]()
	return lane/lanes*b.blockSize() + order*kernel.Row[T]() + lane%lanes
}

func (b *basis[T]) get(sheet []T, order, lane int) (c, d complex128) {
	x, lanes := sheet[b.index(order, lane):], kernel.Lanes[T]()
	return complex(float64(x[0]), float64(x[lanes])), complex(float64(x[2*lanes]), float64(x[3*lanes]))
}

func (b *basis[T]) set(sheet []T, order, lane int, c, d complex128) {
	x, lanes := sheet[b.index(order, lane):], kernel.Lanes[T]()
	x[0], x[lanes], x[2*lanes], x[3*lanes] = T(real(c)), T(imag(c)), T(real(d)), T(imag(d))
}

// unpack fills w from one copy in the sheets of its tangents.
func (b *basis[T]) unpack(w *Wave, sheets []T, copyIndex int) {
	for k, d := range w.D {
		sheet := sheets[k*b.size():]
		for order := range b.orders() {
			first := order * len(b.q)
			for i := range b.q {
				w.C[first+i], d[first+i] = b.get(sheet, order, copyIndex+i)
			}
		}
	}
}
