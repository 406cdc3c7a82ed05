package kernel

// These kernels make a Fourier transform of rows of float64, laid out as in a block, and act in position space.
// A table has two strips for each row: the real and the imaginary parts of a number for each lane.

const (
	lanes64 = 8
	row64   = 4 * lanes64
)

// Split is a stage of decimation in frequency. It sets the halves (a, b) of the rows to (a + b, (a − b)·twiddle).
func Split(rows, twiddles []float64) {
	half := len(rows) / 2
	split(&rows[0], &rows[half], head[float64](twiddles, half/2), half/row64)
}

// Merge undoes [Split], up to a factor of 2.
func Merge(rows, twiddles []float64) {
	half := len(rows) / 2
	merge(&rows[0], &rows[half], head[float64](twiddles, half/2), half/row64)
}

// Mix sets the lanes of each c and d to Σ lane j · row j of the table matrix.
func Mix(rows, matrix []float64) {
	mix(&rows[0], head[float64](matrix, 2*lanes64*lanes64), len(rows)/row64)
}

// Potential multiplies each c by its turn from a table, and by exp(−i·coupling·|c|²) in Cayley's unitary form.
// Each d stays the derivative of its c.
func Potential(rows, turns []float64, coupling float64) {
	potential(&rows[0], head[float64](turns, len(rows)/2), len(rows)/row64, coupling/2, 1, 2)
}

func loadLane(pair []float64, lane int) complex128 { return complex(pair[lane], pair[lanes64+lane]) }

func storeLane(pair []float64, lane int, z complex128) {
	pair[lane], pair[lanes64+lane] = real(z), imag(z)
}

func splitPortable(lowHead, highHead, twiddlesHead *float64, rows int) {
	low, high, twiddles := span(lowHead, rows*row64), span(highHead, rows*row64), span(twiddlesHead, rows*row64/2)
	for i := 0; i < len(low); i += 2 * lanes64 {
		x, y, w := low[i:][:2*lanes64], high[i:][:2*lanes64], twiddles[i/row64*2*lanes64:][:2*lanes64]
		for lane := range lanes64 {
			a, b := loadLane(x, lane), loadLane(y, lane)
			storeLane(x, lane, a+b)
			storeLane(y, lane, (a-b)*loadLane(w, lane))
		}
	}
}

func mergePortable(lowHead, highHead, twiddlesHead *float64, rows int) {
	low, high, twiddles := span(lowHead, rows*row64), span(highHead, rows*row64), span(twiddlesHead, rows*row64/2)
	for i := 0; i < len(low); i += 2 * lanes64 {
		x, y, w := low[i:][:2*lanes64], high[i:][:2*lanes64], twiddles[i/row64*2*lanes64:][:2*lanes64]
		for lane := range lanes64 {
			a, b := loadLane(x, lane), loadLane(y, lane)*complex(w[lane], -w[lanes64+lane])
			storeLane(x, lane, a+b)
			storeLane(y, lane, a-b)
		}
	}
}

func mixPortable(blockHead, matrixHead *float64, rows int) {
	block, matrix := span(blockHead, rows*row64), span(matrixHead, 2*lanes64*lanes64)
	for i := 0; i < len(block); i += 2 * lanes64 {
		pair := block[i:][:2*lanes64]
		var sums [lanes64]complex128
		for j := range lanes64 {
			z, weights := loadLane(pair, j), matrix[2*lanes64*j:][:2*lanes64]
			for lane := range sums {
				sums[lane] += z * loadLane(weights, lane)
			}
		}
		for lane, sum := range sums {
			storeLane(pair, lane, sum)
		}
	}
}

func potentialPortable(blockHead, turnsHead *float64, rows int, half, one, two float64) {
	block, turns := span(blockHead, rows*row64), span(turnsHead, rows*row64/2)
	for i := 0; i < len(block); i += row64 {
		cs, ds := block[i:][:2*lanes64], block[i+2*lanes64:][:2*lanes64]
		for lane := range lanes64 {
			c, d := loadLane(cs, lane), loadLane(ds, lane)
			tangent := half * (real(c)*real(c) + imag(c)*imag(c)) // of half the angle
			ratio := two / (one + tangent*tangent)
			slope := 2 * half * ratio * (real(c)*real(d) + imag(c)*imag(d))
			z := loadLane(turns[i/2:], lane) * complex(ratio-one, -ratio*tangent)
			storeLane(cs, lane, z*c)
			storeLane(ds, lane, z*(d+complex(0, -slope)*c))
		}
	}
}
