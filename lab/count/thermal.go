package count

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// Thermal atoms are not counted. A shot has one wide cloud of them, and may have a halo around each order: the lattice
// diffracts thermal atoms too, but in shares of their own, so the halos have one shape and any heights.
//
// Either is a sum of Gaussians, as a Bose gas is, of which each has half the variance of the one before.
const haloTerms = 5 // after the widest

// A gas says which parameters describe a kind of thermal cloud.
type gas struct {
	place        int     // the first of a shot's own four, which follow each other as from shiftU to widthV
	shape, terms int     // the first of the shared weights of the narrower Gaussians, and their number
	least        float64 // the width that its own adds to, as a multiple of an order's, so that it cannot pass for one
}

var (
	wideCloud = gas{place: thermalU, shape: bunching, terms: 1, least: 1.5}
	halo      = gas{place: haloU, shape: firstHaloTerm, terms: haloTerms, least: 1}
)

// halos returns the height of each order's, among a shot's parameters. There are none if the shots show none.
func (m *model) halos(own []parameter) []parameter { return own[m.firstHalo():len(m.start)] }

func (m *model) firstHalo() int { return ownParameters + len(m.orders) }
func (m *model) hasHalos() bool { return len(m.start) > m.firstHalo() }

// addThermal adds the thermal clouds, and their derivatives as yet without weights.
func (f *fitter) addThermal(own []parameter) {
	for i := range f.state {
		f.state[i].thermal = 0
	}
	f.addGas(own, wideCloud, thermalHeight, 0)
	for i := range f.halos(own) {
		f.addGas(own, halo, f.firstHalo()+i, float64(f.orders[i]))
	}
}

// addGas adds a cloud around an order, with the height of one of the shot's own parameters.
func (f *fitter) addGas(own []parameter, g gas, heightAt int, order float64) {
	place, weights, height := own[g.place:], f.shared[g.shape:][:g.terms], own[heightAt].value
	u, v := place[shiftU].value+order*f.shared[stepU].value, place[shiftV].value+order*f.shared[stepV].value
	extraU, extraV := math.Exp(place[widthU].value), math.Exp(place[widthV].value)
	perU, perV := 1/(g.least*f.layout.widthU+extraU), 1/(g.least*f.layout.widthV+extraV)
	byHeight, byPlace, common := &f.columns[heightAt], f.columns[g.place:], f.columns[len(own):]
	byHeight.reset(f.span(u, profileReach/perU))
	for j := range byHeight.values {
		at := byHeight.from + j
		a, b := (f.cells[at].u-u)*perU, (f.cells[at].v-v)*perV
		if a*a+b*b > profileReach*profileReach {
			continue
		}
		widest := math.Exp(-(a*a + b*b) / 2)
		shape, steep, gaussian, power := widest, widest, widest, 1.0
		for term := range weights {
			gaussian, power = gaussian*gaussian, 2*power
			shape += weights[term].value * (gaussian - widest)
			steep += weights[term].value * (power*gaussian - widest)
			if len(common) > 0 {
				common[g.shape+term].values[at] += height * (gaussian - widest)
			}
		}
		f.state[at].thermal += height * shape
		byHeight.values[j] = shape
		byU, byV := height*steep*a*perU, height*steep*b*perV
		byPlace[shiftU].values[at] += byU
		byPlace[shiftV].values[at] += byV
		byPlace[widthU].values[at] += byU * a * extraU
		byPlace[widthV].values[at] += byV * b * extraV
		if len(common) > 0 {
			common[stepU].values[at] += order * byU
			common[stepV].values[at] += order * byV
		}
	}
}

// haloDoubt is the error in an order's atoms from the halos of the others, whose wings no real cloud follows exactly.
func (f *fitter) haloDoubt(own []parameter, i int) float64 {
	const share = 0.02 // of their atoms within its aperture, as found in images of a real condensate
	var atoms float64
	for other, height := range f.halos(own) {
		if other != i {
			atoms += height.value * dot(f.apertures[i], f.columns[f.firstHalo()+other])
		}
	}
	return share * atoms
}

// haloPulls returns each halo's height over its error, for the factor of a shot's own equations.
func (f *fitter) haloPulls(own []parameter, factor blas64.Triangular) (pulls []float64) {
	for i, height := range f.halos(own) {
		unit := make([]float64, len(own))
		unit[f.firstHalo()+i] = 1
		pulls = append(pulls, height.value/math.Sqrt(solve(factor, unit)))
	}
	return pulls
}

// dropAbsentHalos leaves the halos out, unless some order's stands out of the noise in the shots together.
// They would slow the count, and add to its noise.
func (m *model) dropAbsentHalos(kept []measurement) {
	const significant = 6 // the errors of the shared parameters alone give up to about 4
	sums := make([]float64, len(m.orders))
	for _, s := range kept {
		floats.Add(sums, s.haloPulls)
	}
	// No halo is negative, so one that seems to be shows what long fringes can do.
	least := max(significant*math.Sqrt(float64(len(kept))), -3*floats.Min(sums))
	if floats.Max(sums) > least {
		return
	}
	m.start = m.start[:m.firstHalo()]
	// What the halos have moved would take many short steps to come back.
	for p := range sharedParameters {
		if p >= thermalU && p < means || p == bunching || p >= firstHaloTerm && p < firstRing {
			m.shared[p].value = m.shared[p].mean
		}
	}
}
