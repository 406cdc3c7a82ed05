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
type field[T kernel.Float] struct {
	*engine[T]
	fft
	length  float64     // of the box, whose middle is the trap's
	buffers [][]float64 // for each sheet, the rows of each order, and zeros up to a power of 2
	trapOf  memo[float64, []float64]

	// The kick that is set.
	toLab, fromLab frame
	trap           []float64
	coupling       float64
}

// A frame is the factors that move amplitudes to another one.
type frame struct {
	byQ     []float64   // a table for the rows of one order
	byOrder [][]float64 // each order's, repeated for each of its rows
}

// A fieldKick stands for the field over some time.
type fieldKick struct {
	time     float64
	distance float64 // that the drive has moved the envelope by
	moved    float64 // θ − θ(0)
}

// newField takes an engine whose count of quasimomenta is a power of 2.
func newField[T kernel.Float](e *engine[T], sheets int) *field[T] {
	f := &field[T]{engine: e, length: 2 * math.Pi / (e.q[1] - e.q[0])}
	rows := powerOfTwo(e.orders()) * f.rowsPerOrder()
	for range sheets {
		f.buffers = append(f.buffers, kernel.Aligned[float64](rows*row64))
	}
	f.fft = sharedFFT(rows)
	for _, frame := range []*frame{&f.toLab, &f.fromLab} {
		frame.byQ = kernel.Aligned[float64](2 * len(e.q))
		for range e.orders() {
			frame.byOrder = append(frame.byOrder, make([]float64, 2*f.rowsPerOrder()))
		}
	}
	return f
}

func (f *field[T]) rowsPerOrder() int { return len(f.q) / lanes64 }

// set chooses the kick that apply gives.
func (f *field[T]) set(k fieldKick) {
	time := coarse(k.time)
	f.setFrame(&f.toLab, k.distance, k.moved)
	f.setFrame(&f.fromLab, -k.distance, -k.moved)
	f.trap = f.trapOf.get(time, func() []float64 { return f.trapTurns(time) })
	f.coupling = time * f.drive.MeanField * math.Sqrt(2*math.Pi) / (2 * f.drive.SigmaP) / f.length
}

// apply kicks a sheet, in one of the buffers.
func (f *field[T]) apply(sheet []T, buffer []float64) {
	each := f.rowsPerOrder() * row64
	for order := range f.orders() {
		rows := buffer[order*each:][:each]
		for row := range f.rowsPerOrder() {
			copyLanes(rows[row*row64:], sheet[f.index(order, row*lanes64):])
		}
		kernel.Drift(rows, rows, f.toLab.byQ, f.toLab.byOrder[order], f.q, 0)
	}
	clear(buffer[f.size():])
	f.transform(buffer, f.trap, 0)
	for order := range f.orders() {
		rows := buffer[order*each:][:each]
		kernel.Drift(rows, rows, f.fromLab.byQ, f.fromLab.byOrder[order], f.q, 0)
		for row := range f.rowsPerOrder() {
			copyLanes(sheet[f.index(order, row*lanes64):], rows[row*row64:])
		}
	}
}

// applyToAll kicks sheets, which are no more than the buffers.
func (f *field[T]) applyToAll(sheets []T) {
	parallel.For(len(sheets)/f.size(), func(_, k int) { f.apply(sheets[k*f.size():], f.buffers[k]) })
}

// copyLanes copies as many lanes of a row as one of float64 has.
func copyLanes[To, From kernel.Float](dst []To, src []From) {
	if same, ok := any(&dst).(*[]From); ok {
		copy(*same, src[:row64])
		return
	}
	for strip := range row64 / lanes64 {
		to, from := dst[strip*kernel.Lanes[To]():][:lanes64], src[strip*kernel.Lanes[From]():][:lanes64]
		for lane, x := range from {
			to[lane] = To(x)
		}
	}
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

// trapezoid is the time that kick i stands for.
func trapezoid(times []float64, i int) float64 {
	return (times[min(i+1, len(times)-1)] - times[max(i-1, 0)]) / 2
}

// trapKicks returns the time that a search's kick stands for at each tick, which is 0 at most of them.
// It is nil if there is no trap.
func trapKicks(a Apparatus, grid TimeGrid) []float64 {
	if a.Trap == 0 {
		return nil
	}
	interval := grid.Step * max(1, math.Round(searchInterval(a)/grid.Step))
	times := kickTimes(FromRates(make([]float64, grid.Steps), grid.Step), interval)
	kicks := make([]float64, grid.Steps+1)
	for i, t := range times {
		kicks[int(math.Round(t/grid.Step))] = trapezoid(times, i)
	}
	return kicks
}

// setFrame moves the envelope by a distance, and the lattice by a phase.
func (f *field[T]) setFrame(to *frame, distance, phase float64) {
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
func (f *field[T]) trapTurns(time float64) []float64 {
	stages := len(f.twiddles)
	points := float64(int(lanes64) << stages)
	return newTable(1<<stages, func(row, lane int) complex128 {
		x := f.length * math.Remainder(float64(f.place(row, lane))/points, 1)
		return cmplx.Rect(1/points, -time*f.drive.Trap*f.drive.Trap*x*x/4)
	})
}

// transform takes rows to position space, kicks them, and takes them back. It goes depth first, to stay in the cache.
func (f *field[T]) transform(rows, trap []float64, stage int) {
	const cached, shared = 64 * row64, 2048 * row64 // numbers that fit the cache, or are worth two cores
	if len(rows) <= cached {
		f.transformCached(rows, trap, stage)
		return
	}
	kernel.Split(rows, f.twiddles[stage])
	half := len(rows) / 2
	if len(rows) >= shared {
		parallel.For(2, func(_, i int) { f.transform(rows[i*half:][:half], trap[i*half/2:], stage+1) })
	} else {
		f.transform(rows[:half], trap, stage+1)
		f.transform(rows[half:], trap[half/2:], stage+1)
	}
	kernel.Merge(rows, f.twiddles[stage])
}

func (f *field[T]) transformCached(rows, trap []float64, first int) {
	f.toPositions(rows, first)
	kernel.Potential(rows, trap, f.coupling)
	f.toMomenta(rows, first)
}
