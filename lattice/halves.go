package lattice

import "github.com/gyrogym/gyrogym/internal/parallel"

// manyBlocks make a step of the engine long enough to share with a spare core.
const manyBlocks = 24

// halves runs an engine's program on both halves of a sheet at once.
type halves struct {
	run      func()
	engine   *engine[float32]
	dst, src []float32
	along    *direction
}

func (h *halves) step(e *engine[float32], dst, src []float32, along *direction) {
	if h.run == nil {
		middle := e.blocks() / 2
		h.run = parallel.Split(true, h.part(0, middle, e.newScratch()), h.part(middle, e.blocks(), e.newScratch()))
	}
	h.engine, h.dst, h.src, h.along = e, dst, src, along
	h.run()
}

func (h *halves) part(first, end int, s scratch[float32]) func() {
	return func() {
		for i := first; i < end; i++ {
			h.engine.run(h.engine.block(h.dst, i), h.engine.block(h.src, i), i, h.along, s)
		}
	}
}
