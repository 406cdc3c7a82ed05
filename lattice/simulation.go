package lattice

import (
	"context"
	"math"
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A Simulation runs a checked protocol in a checked apparatus, on all cores.
type Simulation struct {
	Apparatus
	Start
	Protocol Protocol
	Grid     Grid
}

// Final returns the wave at the end. The only error is ctx's.
func (s Simulation) Final(ctx context.Context) (final *Wave, err error) {
	err = s.Visit(ctx, []float64{s.Protocol.Duration()}, func(w *Wave) { final = w })
	return final, err
}

// Visit passes on the wave at each of the increasing times. Its envelope is the laboratory's, with x = 0 where the
// packet starts. The wave is valid until visit returns, or for good at the last time.
func (s Simulation) Visit(ctx context.Context, times []float64, visit func(w *Wave)) error {
	s.Grid = s.Grid.For(s.Apparatus, s.Protocol)
	d := newDrive(s.Apparatus, s.Protocol.Duration())
	if s.Grid.Single {
		return newEngine[float32](d, s.Grid).simulate(ctx, s, times, visit)
	}
	return newEngine[float64](d, s.Grid).simulate(ctx, s, times, visit)
}

func (e *engine[T]) simulate(ctx context.Context, s Simulation, times []float64, visit func(*Wave)) error {
	duration, directions := s.Protocol.Duration(), s.directions()
	bloch := newBloch(s.Depth, s.Grid.Reach)
	sheets, scratches := e.prepare(s.Start, bloch), e.newScratches()
	w := e.newWave(len(directions), bloch)
	w.Interpolation = s.Grid.Interpolation

	at := cursor{protocol: s.Protocol}
	var slow *field[T]
	kicks, next := []float64{math.Inf(1)}, 0 // the times of its kicks
	if s.Coupled() {
		slow, kicks = newField(e, len(directions)), kickTimes(s.Protocol, s.Grid.Interval)
	} else if len(times) == 1 {
		at.waits = e.waits(s.Protocol, s.Grid.Stride, times[0])
	}
	kickIfDue := func() {
		if at.now == kicks[next] {
			slow.set(fieldKick{trapezoid(kicks, next), e.drive.at(at.now).phase, at.moved(e.lag)})
			slow.applyToAll(sheets)
			next = min(next+1, len(kicks)-1)
		}
	}
	kickIfDue()
	for _, stop := range times {
		for until := min(stop, duration); at.now < until; {
			if err := ctx.Err(); err != nil {
				return err
			}
			if len(at.waits) > 0 && at.now == at.waits[0].start {
				e.stride(sheets, &at, s, scratches)
				continue
			}
			e.compile(&at, min(until, kicks[next]))
			parallel.For(len(directions)*e.blocks(), func(worker, i int) {
				block := e.block(sheets, i)
				e.run(block, block, i%e.blocks(), &directions[i/e.blocks()], scratches[worker])
			})
			kickIfDue()
		}
		e.unpack(w, sheets, 0)
		w.Shift = e.drive.shift(at.now)
		distance := e.drive.at(at.now).phase
		if w.fillsZone() {
			// The lattice's own move, less whole sites, makes the wave smooth across the zone's edges.
			distance += math.Remainder(at.moved(e.lag), 2*math.Pi) / 2
		}
		w.translate(distance)
		visit(w)
	}
	return nil
}

func (e *engine[T]) newScratches() []scratch[T] {
	scratches := make([]scratch[T], parallel.Workers())
	for i := range scratches {
		scratches[i] = e.newScratch()
	}
	return scratches
}

// translate moves the envelope along x, which puts back the phase that the engine leaves out.
func (w *Wave) translate(distance float64) {
	for i, q := range w.Q {
		turn := cmplx.Rect(1, -q*distance)
		for entry := i; entry < len(w.C); entry += len(w.Q) {
			w.C[entry] *= turn
			for _, d := range w.D {
				d[entry] *= turn
			}
		}
	}
}
