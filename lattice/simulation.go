package lattice

import (
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Simulation runs a checked protocol in float64, at the nominal depth and Ω, on one grid.
// The grid of a [Result] is fine enough for its protocol.
type Simulation struct {
	Physics  Physics
	Protocol Protocol
	Grid     Grid

	Swept        func(t float64) float64 // if set, ∫ 2y dt in place of the belt's
	Acceleration float64                 // along x; the waves' momenta leave out the −a·t/2 that it adds
	Momentum     float64                 // at the start; the waves' momenta leave it out too
}

// Final returns the wave at the end.
func (s Simulation) Final() (final *Wave) {
	s.Visit([]float64{s.Protocol.Duration()}, func(_ float64, w *Wave) { final = w })
	return final
}

// Visit passes on the wave at each of the increasing times. Its phases are the laboratory's, with x = 0 at a
// site of the lattice as it starts. The wave is valid until visit returns, or for good at the last time.
func (s Simulation) Visit(times []float64, visit func(t float64, w *Wave)) {
	d := newDrive(s.Physics, s.Protocol.Duration())
	d.acceleration, d.momentum = s.Acceleration, s.Momentum
	if s.Swept != nil {
		d.swept = s.Swept
	}
	e, tangents := newEngine[float64](s.Physics, d, s.Grid), s.Physics.tangents()
	sheets := kernel.Aligned[float64](len(tangents) * e.size())
	e.start(sheets, tangents)
	scratches := e.newScratches()

	w, p := e.newWave(s.Physics.RejectTilt), s.Protocol
	at := cursor{protocol: p}
	for _, stop := range times {
		for until := min(stop, p.Duration()); at.now < until; {
			e.compile(&at, until)
			parallel.For(len(tangents)*e.blocks(), func(worker, i int) {
				block := e.block(sheets, i)
				e.run(block, block, i%e.blocks(), tangents[i/e.blocks()], scratches[worker])
			})
		}
		e.unpack(w, sheets, 0)
		w.toLaboratory(p.At(at.now)-p.Phases[0], d.at(at.now).phase)
		visit(stop, w)
	}
}

func (e *engine[T]) newScratches() []scratch[T] {
	scratches := make([]scratch[T], parallel.Workers())
	for i := range scratches {
		scratches[i] = e.newScratch()
	}
	return scratches
}

// toLaboratory undoes the move with the lattice, and puts back the phase that the engine leaves out.
func (w *Wave) toLaboratory(latticePhase, drivePhase float64) {
	for i, q := range w.Q {
		turn, next := cmplx.Rect(1, -q*drivePhase-float64(w.Reach)*latticePhase), cmplx.Rect(1, latticePhase)
		for entry := i; entry < len(w.C); entry += len(w.Q) {
			w.C[entry] *= turn
			w.D[entry] *= turn
			if w.Tilt != nil {
				w.Tilt[entry] *= turn
			}
			turn *= next
		}
	}
}
