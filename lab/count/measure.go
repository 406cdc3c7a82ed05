package count

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/report"
)

// A measurement is what one shot shows. Atoms are optical density times pixels.
type measurement struct {
	own       []parameter
	atoms     []float64 // in each order of the model
	variance  []float64 // of those, apart from the atoms' own shot noise
	bare      []float64 // what that would be without atoms, from cells that are independent
	misfit    float64   // χ² for each cell, in the worst order or in the whole band; NaN if the fit failed
	haloPulls []float64
	warmth    float64 // the greatest optical density of the thermal clouds
	blanks    blanks

	bySaturation []float64 // how the atoms move if the unabsorbed light is higher by its error
}

// blanks are apertures beside the orders, which show noise that is not independent from cell to cell.
type blanks struct{ count, squares float64 }

// aperture is 1 over an order, and falls to 0 around three RMS widths.
func aperture(a, b float64) float64 {
	x := (a*a + b*b) / (2.9 * 2.9)
	x *= x * x
	return 1 / (1 + x*x)
}

const apertureReach = 4.5

// measureAll fits and measures each shot, under the model as it has been learned.
func (m *model) measureAll(ctx context.Context, all [][]float32, progress report.Progress) ([]measurement, error) {
	measured := make([]measurement, len(all))
	var done atomic.Int64
	return measured, m.eachShot(ctx, len(all), func(f *fitter, i int) {
		own := f.fit(all[i])
		// After that many shots, what is learned adds to a shot's scatter only where it parts orders from halos.
		if len(all) <= mostTeachers || m.hasHalos() {
			f.linearize(all[i], own, true)
		}
		measured[i] = f.measure(own)
		progress.Tell(float64(done.Add(1))/float64(len(all)), "")
	})
}

// measure counts a shot, whose equations have been set up. If they have the shared parameters, their errors count.
func (f *fitter) measure(own []parameter) measurement {
	orders := len(f.orders)
	m := measurement{
		own: own, atoms: make([]float64, orders), variance: make([]float64, orders), bare: make([]float64, orders),
		misfit: math.NaN(),
	}
	n := len(own)
	shared := f.shared[:f.n-n]
	f.addPriors(n, shared)
	for i := range shared {
		for j := i; j < len(shared); j++ {
			f.information[(n+i)*f.n+n+j] += f.learned.At(i, j)
		}
	}
	factor, ok := f.factorize(f.n)
	if !ok {
		return m
	}
	// The factor's first rows are that of the shot's own parameters, and the rest that of the shared ones.
	ownFactor := factor
	ownFactor.N = n
	step := f.gradient[:n]
	solve(ownFactor, step)
	for _, s := range f.state {
		m.warmth = max(m.warmth, s.thermal)
	}
	m.haloPulls = f.haloPulls(own, ownFactor)
	m.misfit = f.placeApertures(own, m.bare)
	overlap, systematic, common := make([]float64, f.n), make([][]float64, orders), make([]float64, len(shared))
	for i, weights := range f.apertures {
		for p, derivative := range f.columns {
			overlap[p] = dot(weights, derivative)
		}
		unexplained := dot(weights, f.residual) - floats.Dot(overlap[:n], step)
		m.atoms[i] = f.atoms(own)[i].value + step[ownParameters+i] + unexplained
		// A fit's parameters are independent of its residual, which lacks the noise that they have taken up.
		unit := make([]float64, f.n)
		unit[ownParameters+i] = 1
		whiten(factor, unit)
		whiten(factor, overlap)
		variance := floats.Dot(unit[:n], unit[:n]) + dot(weights, weights) - floats.Dot(overlap[:n], overlap[:n])
		m.variance[i] = max(variance-f.noise.terms[atomTerm]*max(m.atoms[i], 0), m.bare[i]/2)
		systematic[i] = floats.SubTo(unit[n:], unit[n:], overlap[n:])
		if f.counted(i) {
			floats.Add(common, systematic[i])
		}
		m.blanks.add(f.blank(own, i, -1))
		m.blanks.add(f.blank(own, i, 1))
	}
	// What the shared parameters do to the scale is no error, as the user sets that.
	saturation := f.alongSaturation(factor, n)
	for i, errors := range systematic {
		floats.AddScaled(errors, -min(max(m.atoms[i]/f.total(own), 0), 1), common)
		m.variance[i] += floats.Dot(errors, errors) + math.Pow(f.haloDoubt(own, i), 2)
		m.bySaturation = append(m.bySaturation, floats.Dot(errors, saturation))
	}
	return m
}

// alongSaturation returns the unit vector among the whitened shared parameters along which the unabsorbed light varies.
func (f *fitter) alongSaturation(factor blas64.Triangular, own int) []float64 {
	unit := make([]float64, f.n)
	if f.n > own {
		unit[own+unabsorbed] = 1
		whiten(factor, unit)
		floats.Scale(1/floats.Norm(unit, 2), unit)
	}
	return unit[own:]
}

func (b *blanks) add(other blanks) { b.count, b.squares = b.count+other.count, b.squares+other.squares }

// excess is the variance of an aperture beyond that of independent cells, as a multiple of that.
func (b blanks) excess() float64 {
	if b.count == 0 {
		return 0
	}
	return max(b.squares/b.count-1-math.Sqrt(2/b.count), 0)
}

// placeApertures finds the weights by which the residual adds to each order, and returns the shot's misfit.
func (f *fitter) placeApertures(own []parameter, bare []float64) (misfit float64) {
	// Where orders overlap, they share the residual as they share the atoms.
	least := math.Abs(f.total(own))/1000 + 1e-30
	clear(f.claims)
	for i := range f.orders {
		e, weights := f.ellipse(own, i), &f.apertures[i]
		weights.reset(f.span(e.u, apertureReach*e.widthU))
		height := max(f.atoms(own)[i].value, least) / (e.widthU * e.widthV)
		for j, c := range f.cells[weights.from:][:len(weights.values)] {
			if a, b := e.scaled(c.u, c.v); a*a+b*b < apertureReach*apertureReach {
				weights.values[j] = height * math.Exp(-(a*a+b*b)/2)
				f.claims[weights.from+j] += weights.values[j]
			}
		}
	}
	area := float64(f.side * f.side)
	for i := range f.orders {
		e, weights := f.ellipse(own, i), f.apertures[i]
		var squares, cells float64
		for j, claim := range weights.values {
			cell := weights.from + j
			s := &f.state[cell]
			if claim == 0 || s.weight == 0 {
				weights.values[j] = 0
				continue
			}
			share := aperture(e.scaled(f.cells[cell].u, f.cells[cell].v)) * claim / f.claims[cell]
			// A saturated cell multiplies the noise, and is left to the model.
			noisier := f.noise.camera(cell, s) / (f.noise.empty(cell) * s.gain * s.gain) / 30
			weights.values[j] = area * share / (1 + noisier*noisier) / (s.gain * s.weight)
			bare[i] += area * share * area * share * f.noise.empty(cell)
			squares, cells = squares+share*f.surprise(cell), cells+share
		}
		const settle = 20 // cells as good as the noise, so that the few of a small order raise no alarm
		misfit = max(misfit, (squares+settle)/(cells+settle))
	}
	var squares float64
	for cell := range f.cells {
		squares += f.surprise(cell)
	}
	return max(misfit, squares/float64(len(f.cells)))
}

// surprise is a cell's χ², given that no real cloud follows a profile to better than a tenth.
func (f *fitter) surprise(cell int) float64 {
	s, r := &f.state[cell], f.residual.values[cell]
	doubt := 0.1 * s.density * s.gain * s.weight
	return r * r / (1 + doubt*doubt)
}

// blank sums the residual over an order's aperture, moved to one side of it.
func (f *fitter) blank(own []parameter, i int, side float64) blanks {
	e := f.ellipse(own, i)
	e.v += side * 6.5 * e.widthV
	var sum, variance, cells float64
	from, to := f.span(e.u, apertureReach*e.widthU)
	for cell := from; cell < to; cell++ {
		if weight := f.state[cell].weight; weight > 0 {
			share := aperture(e.scaled(f.cells[cell].u, f.cells[cell].v))
			sum += share * f.residual.values[cell] / weight
			variance, cells = variance+share*share/(weight*weight), cells+share
		}
	}
	if whole := math.Pi * 2.9 * 2.9 * e.widthU * e.widthV; cells*float64(f.side*f.side) < whole/2 {
		return blanks{}
	}
	return blanks{1, sum * sum / variance}
}
