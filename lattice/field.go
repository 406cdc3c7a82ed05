package lattice

import (
	"math"
	"math/cmplx"
	"sort"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

// A field applies the trap and the mean field, (ω_t²/4)·x² + g·|ψ|², as kicks in position space. Both are weak beside
// the lattice, so the kicks can be far rarer than its own: they are the nodes of the trapezoidal rule.
//
// One Fourier transform takes the quasimomenta of all the orders, end to end, to a position grid. If they fill the
// Brillouin zone, that gives ψ(x) itself. If not, it gives the same envelopes beating at a longer period than the
// lattice's, which changes nothing for as long as no atoms reach the ends of the quasimomenta: see [Wave.Outermost].
type field struct {
	*engine[float64]
	times []float64 // of the kicks, from 0 to the duration
	next  int

	fft
	length  float64     // of the box, whose middle is the trap's
	buffers [][]float64 // for each sheet, a row for each of its blocks of each order, and zeros up to a power of 2
	trapOf  memo[float64, []float64]

	toLab, fromLab frame
}

var _ slowTerm[float64] = (*field)(nil)

// A frame is the factors that move amplitudes to another one.
type frame struct {
	byQ     []float64   // a table for the rows of one order
	byOrder [][]float64 // each order's, repeated for each of its rows
}

// newField takes an engine whose count of quasimomenta is a power of 2.
func newField(e *engine[float64], p Protocol, interval float64, sheets int) *field {
	f := &field{engine: e, times: kickTimes(p, interval), length: 2 * math.Pi / (e.q[1] - e.q[0])}
	rows := powerOfTwo(e.orders()) * e.blocks()
	for range sheets {
		f.buffers = append(f.buffers, kernel.Aligned[float64](rows*kernel.Row[float64]()))
	}
	f.fft = sharedFFT(rows)
	for _, frame := range []*frame{&f.toLab, &f.fromLab} {
		frame.byQ = kernel.Aligned[float64](2 * len(e.q))
		for range e.orders() {
			frame.byOrder = append(frame.byOrder, make([]float64, 2*e.blocks()))
		}
	}
	return f
}

// kickTimes are an interval apart. Those that all but meet a row of the protocol are moved onto it.
func kickTimes(p Protocol, interval float64) (times []float64) {
	for t := 0.0; t < p.Duration()-rounding*interval; t += interval {
		if near := p.Times[sort.SearchFloat64s(p.Times, t-rounding*interval)]; near < t+rounding*interval {
			t = near
		}
		times = append(times, t)
	}
	return append(times, p.Duration())
}

// due is the time of the next kick.
func (f *field) due() float64 { return f.times[f.next] }

// apply gives the sheets that kick. They must have reached its time.
func (f *field) apply(sheets []float64, at *cursor) {
	last := len(f.times) - 1
	time := coarse((f.times[min(f.next+1, last)] - f.times[max(f.next-1, 0)]) / 2)
	f.next = min(f.next+1, last)

	distance, moved := f.drive.at(at.now).phase, at.moved(f.lag)
	f.setFrame(&f.toLab, distance, moved)
	f.setFrame(&f.fromLab, -distance, -moved)
	trap := f.trapOf.get(time, func() []float64 { return f.trapTurns(time) })
	coupling := time * f.drive.MeanField * math.Sqrt(2*math.Pi) / (2 * f.drive.SigmaP) / f.length

	row, each := kernel.Row[float64](), f.blocks()*kernel.Row[float64]()
	parallel.For(len(f.buffers), func(_, k int) {
		sheet, buffer := sheets[k*f.size():], f.buffers[k]
		for order := range f.orders() {
			rows := buffer[order*each:][:each]
			for block := range f.blocks() {
				copy(rows[block*row:][:row], f.block(sheet, block)[order*row:])
			}
			kernel.Drift(rows, rows, f.toLab.byQ, f.toLab.byOrder[order], f.lanes, 0)
		}
		clear(buffer[f.size():])
		f.transform(buffer, trap, coupling, 0)
		for order := range f.orders() {
			rows := buffer[order*each:][:each]
			kernel.Drift(rows, rows, f.fromLab.byQ, f.fromLab.byOrder[order], f.lanes, 0)
			for block := range f.blocks() {
				copy(f.block(sheet, block)[order*row:], rows[block*row:][:row])
			}
		}
	})
}

// setFrame moves the envelope by a distance, and the lattice by a phase.
func (f *field) setFrame(to *frame, distance, phase float64) {
	turn, ratio := cmplx.Rect(1, -distance*f.q[0]), cmplx.Rect(1, -distance*(f.q[1]-f.q[0]))
	fillTable(to.byQ, func(int, int) complex128 {
		z := turn
		turn *= ratio
		return z
	})
	for order, turns := range to.byOrder {
		sin, cos := math.Sincos(float64(order-f.reach) * phase)
		for i := 0; i < len(turns); i += 2 {
			turns[i], turns[i+1] = cos, sin
		}
	}
}

// trapTurns is the trap's kick at each position, in the transform's bit-reversed order, over the transform's gain.
func (f *field) trapTurns(time float64) []float64 {
	stages := len(f.twiddles)
	points := float64(int(lanes64) << stages)
	return newTable(1<<stages, func(row, lane int) complex128 {
		x := f.length * math.Remainder(float64(f.place(row, lane))/points, 1)
		return cmplx.Rect(1/points, -time*f.drive.Trap*f.drive.Trap*x*x/4)
	})
}

// transform takes rows to position space, kicks them, and takes them back. It goes depth first, to stay in the cache.
func (f *field) transform(rows, trap []float64, coupling float64, stage int) {
	const cached, shared = 64 * 4 * lanes64, 2048 * 4 * lanes64 // numbers that fit the cache, or are worth two cores
	if len(rows) <= cached {
		f.transformCached(rows, trap, coupling, stage)
		return
	}
	kernel.Split(rows, f.twiddles[stage])
	half := len(rows) / 2
	if len(rows) >= shared {
		parallel.For(2, func(_, i int) { f.transform(rows[i*half:][:half], trap[i*half/2:], coupling, stage+1) })
	} else {
		f.transform(rows[:half], trap, coupling, stage+1)
		f.transform(rows[half:], trap[half/2:], coupling, stage+1)
	}
	kernel.Merge(rows, f.twiddles[stage])
}

func (f *field) transformCached(rows, trap []float64, coupling float64, first int) {
	f.toPositions(rows, first)
	kernel.Potential(rows, trap, coupling)
	f.toMomenta(rows, first)
}
