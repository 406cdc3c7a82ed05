package lattice

import (
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

const lanes64, row64 = 8, 32

// An fft transforms the c and the d of a power of 2 of rows, whose lanes run on from one row to the next.
type fft struct {
	twiddles [][]float64 // for each stage
}

var (
	toLanePositions, toLaneMomenta = laneTransform(1), laneTransform(-1)

	ffts sharedCache[int, fft]
)

func sharedFFT(rows int) fft {
	return ffts.get(rows, func() (f fft, bytes int) {
		for half := rows / 2; half > 0; half /= 2 {
			f.twiddles = append(f.twiddles, newTable(half, func(row, lane int) complex128 {
				return cmplx.Rect(1, math.Pi*float64(row*lanes64+lane)/float64(half*lanes64))
			}))
		}
		return f, 16 * lanes64 * rows
	})
}

// toPositions sums the amplitudes, each times exp(2πi·index·place/points). Rows may be one of the parts that the
// stages before the first have left.
func (f fft) toPositions(rows []float64, first int) {
	for stage := first; stage < len(f.twiddles); stage++ {
		f.sweep(rows, stage, kernel.Split)
	}
	kernel.Mix(rows, toLanePositions)
}

// toMomenta undoes toPositions, up to a factor of the count of points.
func (f fft) toMomenta(rows []float64, first int) {
	kernel.Mix(rows, toLaneMomenta)
	for stage := len(f.twiddles) - 1; stage >= first; stage-- {
		f.sweep(rows, stage, kernel.Merge)
	}
}

func (f fft) sweep(rows []float64, stage int, butterflies func(rows, twiddles []float64)) {
	size := 4 * len(f.twiddles[stage])
	for start := 0; start < len(rows); start += size {
		butterflies(rows[start:][:size], f.twiddles[stage])
	}
}

// place says which sum toPositions leaves in a lane of a row.
func (f fft) place(row, lane int) int {
	stages := len(f.twiddles)
	return lane<<stages + int(bits.Reverse(uint(row))>>(bits.UintSize-stages)) //nolint:gosec // below the points
}

func laneTransform(sign float64) []float64 {
	return newTable(lanes64, func(row, lane int) complex128 {
		return cmplx.Rect(1, sign*2*math.Pi*float64(row*lane)/lanes64)
	})
}

// newTable lays out a complex number for each lane of each row, as package kernel takes them.
func newTable(rows int, f func(row, lane int) complex128) []float64 {
	return fillTable(kernel.Aligned[float64](2*lanes64*rows), f)
}

func fillTable(table []float64, f func(row, lane int) complex128) []float64 {
	for row := range len(table) / (2 * lanes64) {
		for lane := range lanes64 {
			z := f(row, lane)
			table[2*lanes64*row+lane], table[2*lanes64*row+lanes64+lane] = real(z), imag(z)
		}
	}
	return table
}
