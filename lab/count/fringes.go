package count

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

// A fringe's parameters: its amplitudes, and its wave vector in radians per pixel.
const (
	cosine = iota
	sine
	waveU
	waveV
	perFringe

	maxFringes = 8
)

// A spectrum holds the buffers for finding and drawing fringes.
type spectrum struct {
	height, width int
	waves, line   []complex128
	byRow, byCol  []complex128
	peaks         []int
}

// newSpectrum folds a tilted band onto a rectangle that is only as thick. This leaves the transform exact.
func newSpectrum(g *grid) spectrum {
	thickness := imag(g.high-g.low)/float64(g.side) + 1
	length := func(cells int, slope float64) int {
		return 1 << bits.Len(uint(1.4*min(float64(cells), thickness/math.Abs(slope))))
	}
	s := spectrum{height: length(g.rows, real(g.direction())), width: length(g.cols, 0)}
	if math.Abs(real(g.step)) < math.Abs(imag(g.step)) {
		s = spectrum{height: length(g.rows, 0), width: length(g.cols, imag(g.direction()))}
	}
	s.waves, s.line = make([]complex128, s.height*s.width), make([]complex128, s.height)
	s.byRow, s.byCol = make([]complex128, g.rows), make([]complex128, g.cols)
	return s
}

// transform takes that of the weighted residual, and returns the sum of the weights.
func (f *fitter) transform() (weights float64) {
	clear(f.waves)
	for i, c := range f.cells {
		weight := f.state[i].weight
		f.waves[c.row&(f.height-1)*f.width+c.col&(f.width-1)] += complex(weight*f.residual.values[i], 0)
		weights += weight * weight
	}
	for row := range slices.Chunk(f.waves, f.width) {
		if slices.ContainsFunc(row, func(z complex128) bool { return z != 0 }) {
			fourier.CoefficientsRadix2(row)
		}
	}
	for col := range f.width/2 + 1 { // the other half mirrors this one
		for row := range f.line {
			f.line[row] = f.waves[row*f.width+col]
		}
		for row, z := range fourier.CoefficientsRadix2(f.line) {
			f.waves[row*f.width+col] = z
		}
	}
	return weights
}

// findFringes returns the parameters of the strongest plane waves that are left in the residual.
func (f *fitter) findFringes(own []parameter) (found []parameter) {
	room := maxFringes*perFringe - (len(own) - len(f.start))
	if room == 0 {
		return nil
	}
	weights := f.transform()
	power := func(i int) float64 { return real(f.waves[i])*real(f.waves[i]) + imag(f.waves[i])*imag(f.waves[i]) }
	// Noise passes this in about one shot of a hundred.
	least := weights * (math.Log(float64(len(f.cells))) + 6)
	f.peaks = f.peaks[:0]
	for i := range f.waves {
		if i&(f.width-1) <= f.width/2 && power(i) > least {
			f.peaks = append(f.peaks, i)
		}
	}
	slices.SortFunc(f.peaks, func(a, b int) int { return cmp.Compare(power(b), power(a)) })
	var taken []complex128
	size := f.high - f.low
	for _, i := range f.peaks {
		if len(found) == room || power(i) < power(f.peaks[0])/8 { // weaker ones may be side lobes
			break
		}
		cycles := complex(float64(i%f.width)/float64(f.width), float64(i/f.width)/float64(f.height))
		near := func(other complex128) bool {
			apart := f.waveVector(cycles - other)
			return math.Hypot(real(apart)*real(size), imag(apart)*imag(size)) < 3*math.Pi
		}
		if slices.ContainsFunc(taken, near) {
			continue
		}
		taken = append(taken, cycles, -cycles)
		k := f.waveVector(cycles)
		amplitude := f.waves[i] * cmplx.Rect(2/weights, -f.phase(k, f.corner()))
		// Long waves must not grow together into something like a cloud.
		height := newParameter(0, 2*cmplx.Abs(amplitude), math.Inf(1))
		found = append(found, height, height,
			newParameter(real(k), 2*math.Pi/real(size), 2/real(size)),
			newParameter(imag(k), 2*math.Pi/imag(size), 2/imag(size)))
		fringe := found[len(found)-perFringe:]
		fringe[cosine].value, fringe[sine].value = real(amplitude), -imag(amplitude)
	}
	return found
}

// waveVector turns cycles from one column and row of cells to the next into radians per pixel, on the axis.
func (g *grid) waveVector(cycles complex128) complex128 {
	cycles = complex(math.Remainder(real(cycles), 1), math.Remainder(imag(cycles), 1))
	return cycles * complex(2*math.Pi/float64(g.side), 0) / g.direction()
}

// phase is that of a wave at a place in the frame. It is zero in the middle of the band.
func (g *grid) phase(k, place complex128) float64 {
	return real(cmplx.Conj(k) * (g.fromFrame(place) - (g.low+g.high)/2))
}

func (f *fitter) addFringes(own []parameter) {
	middle := (f.low + f.high) / 2
	for first := len(f.start); first < len(own); first += perFringe {
		p, d := own[first:], f.columns[first:]
		k := complex(p[waveU].value, p[waveV].value)
		perCell := k * f.direction() * complex(float64(f.side), 0)
		rotations(f.byCol, f.phase(k, f.corner()), real(perCell))
		rotations(f.byRow, 0, imag(perCell))
		a, b := p[cosine].value, p[sine].value
		for i, c := range f.cells {
			wave := f.byRow[c.row] * f.byCol[c.col]
			cos, sin := real(wave), imag(wave)
			f.smooth[i] += a*cos + b*sin
			slope := b*cos - a*sin
			d[cosine].values[i], d[sine].values[i] = cos, sin
			d[waveU].values[i], d[waveV].values[i] = slope*(c.u-real(middle)), slope*(c.v-imag(middle))
		}
	}
}

// rotations fills dst with exp(i·(start + n·step)).
func rotations(dst []complex128, start, step float64) {
	z, turn := cmplx.Rect(1, start), cmplx.Rect(1, step)
	for i := range dst {
		dst[i], z = z, z*turn
	}
}

func (f *fitter) addPlane(own []parameter) {
	d := f.columns
	for i, c := range f.cells {
		f.smooth[i] = own[offset].value + own[slopeU].value*c.u + own[slopeV].value*c.v
		d[offset].values[i], d[slopeU].values[i], d[slopeV].values[i] = 1, c.u, c.v
	}
}
