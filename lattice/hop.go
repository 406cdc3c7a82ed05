package lattice

import (
	"sync"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// A hop is a whole step at one rate and Ω = 0, as two banded matrices for each q: the propagator U, and the
// tangent A that a unit exposure adds. It spreads the exposure evenly over the step, which errs by about 1e-3.
type hop struct {
	matrices []float32
	size     int // of one block's
	sparsity kernel.Sparsity
}

type hopKey struct {
	depth, sigma, step, rate float64
	grid                     Grid
}

// Steppers of the same physics share their hops, so that many environments still fit in the cache.
var hops struct {
	sync.Mutex
	memo[hopKey, *hop]
}

func sharedHop(key hopKey) *hop {
	hops.Lock()
	defer hops.Unlock()
	return hops.get(key, key.build)
}

func (key hopKey) build() *hop {
	even := drive{swept: func(t float64) float64 { return Sagnac * t / key.step }}
	exact := newEngine[float64](Physics{Depth: key.depth, SigmaP: key.sigma}, even, key.grid)
	exact.add(0, key.step, key.rate, 0)
	columns, s := make([][]float64, exact.orders()), exact.newScratch()
	for column := range columns {
		columns[column] = kernel.Aligned[float64](exact.size())
		for lane := range exact.lanes {
			exact.set(columns[column], column, lane, 1, 0)
		}
		for i := range exact.blocks() {
			block := exact.block(columns[column], i)
			exact.run(block, block, i, tangent{rotation: 1}, s)
		}
	}

	// H is real, so both matrices are symmetric, and an entry serves its mirror image too.
	const negligible = 1e-4
	type place struct{ row, column int }
	var kept []place
	index := make([][]int, len(columns))
	for row := range index {
		index[row] = make([]int, len(columns))
		for column := range row + 1 {
			entry := -1
			for lane := range exact.q {
				if u, _ := exact.get(columns[column], row, lane); square(u) > negligible*negligible {
					entry, kept = len(kept), append(kept, place{row, column})
					break
				}
			}
			index[row][column], index[column][row] = entry, entry
		}
	}

	layout := newBasis[float32](key.sigma, key.grid)
	h := &hop{size: len(kept) * kernel.Row[float32](), sparsity: kernel.NewSparsity(index)}
	h.matrices = kernel.Aligned[float32](layout.blocks() * h.size)
	for lane := range layout.lanes {
		block, within := lane/kernel.Lanes[float32](), lane%kernel.Lanes[float32]()
		for entry, at := range kept {
			u, a := exact.get(columns[at.column], at.row, lane%len(exact.q))
			layout.set(h.matrices[block*h.size:], entry, within, u, a)
		}
	}
	return h
}
