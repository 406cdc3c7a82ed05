package count

import (
	"math"
	"slices"
)

// A fitter compares shots with the model, and holds one core's buffers.
// Residuals and derivatives are those of the measured optical density, in units of each cell's noise.
type fitter struct {
	*model
	cloud    [][4]float64 // the optical density at each cell's points; later, the derivative by it
	samples  [][]sample   // of each order
	smooth   []float64    // B
	state    []cellState
	residual column
	columns  []column // the derivatives: by the shot's own parameters, then by the shared ones

	equations
	spectrum
	apertures []column
	claims    []float64
}

type cellState struct {
	passed  float64 // T, without B
	gain    float64 // how the measured density follows the true one
	density float64 // D
	thermal float64 // the thermal clouds' part of that
	weight  float64 // 1/σ, or 0 for a missing cell
	// The variances from the shot noise of the orders and of the thermal cloud, if one atom has unit density.
	grain, thermalGrain float64
}

func newFitter(m *model) *fitter {
	n := len(m.cells)
	return &fitter{
		model: m, cloud: make([][4]float64, n), samples: make([][]sample, len(m.orders)), smooth: make([]float64, n),
		state: make([]cellState, n), spectrum: newSpectrum(m.grid),
		apertures: make([]column, len(m.orders)), claims: make([]float64, n),
	}
}

// predict finds a shot's residual and its derivatives. Those by the shared parameters are optional.
func (f *fitter) predict(data []float32, own []parameter, shared bool) {
	n := len(own)
	if shared {
		n += len(f.shared)
	}
	f.columns = slices.Grow(f.columns[:0], n)[:n]
	for p := range f.columns {
		f.columns[p].reset(0, 0)
		if f.spansBand(p, len(own)) {
			f.columns[p].reset(0, len(f.cells))
		}
	}
	clear(f.cloud)
	for i := range f.orders {
		f.addOrder(own, i)
	}
	f.addThermal(own)
	f.addPlane(own)
	f.addFringes(own)
	f.absorb(data, len(own), shared)
	f.weigh(len(own))
	for i := range f.orders {
		f.deriveOrder(own, i, shared)
	}
}

// spansBand reports whether a parameter may touch any cell. The others touch one cloud's cells, or none.
func (f *fitter) spansBand(p, own int) bool {
	shared := p - own
	if p >= haloU && p <= haloWidthV || shared >= firstHaloTerm && shared < firstRing {
		return f.hasHalos()
	}
	fringe := p >= len(f.start) && p < own
	return p < ownParameters || fringe || shared >= means && shared < sharedParameters
}

func (f *fitter) addOrder(own []parameter, i int) {
	e, shape := f.ellipse(own, i), f.shared[sharedParameters+perOrder*i:]
	terms := hermites{shape[skew].value, shape[kurtosis].value, f.shared[kurtosisAcross].value, f.shared[humps].value}
	height := f.atoms(own)[i].value * e.peak()
	from, to := f.span(e.u, profileReach*e.widthU+float64(f.side))
	across := profileReach*(e.widthV+math.Abs(e.shear)*e.widthU) + float64(f.side)
	f.columns[ownParameters+i].reset(from, to)
	samples := f.samples[i][:0]
	for at := from; at < to; at++ {
		c := &f.cells[at]
		if math.Abs(c.v-e.v) > across {
			continue
		}
		for point, z := range f.points {
			if a, b := e.scaled(c.u+real(z), c.v+imag(z)); a*a+b*b < profileReach*profileReach {
				samples = append(samples, sample{cell: at, point: point, a: a, b: b})
				s := &samples[len(samples)-1]
				f.profile.fill(s, terms)
				f.cloud[at][point] += height * s.value
			}
		}
	}
	f.samples[i] = samples
}

// absorb passes the probe through the cloud.
func (f *fitter) absorb(data []float32, own int, shared bool) {
	through, share := f.shared[unabsorbed].value, 1/float64(len(f.points))
	perPixels := 1 / (share * float64(f.side*f.side))
	f.residual.reset(0, len(f.cells))
	for i := range f.state {
		s, cloud := &f.state[i], &f.cloud[i]
		thermal := s.thermal
		behindThermal := share * (1 - through) * math.Exp(-min(max(thermal, -3), 30))
		var absorbable, orders, grain, squares float64
		for point := range f.points {
			passed := behindThermal
			if cloud[point] != 0 {
				passed *= math.Exp(-min(max(cloud[point], -3), 30))
			}
			absorbable, orders = absorbable+passed, orders+cloud[point]
			grain, squares = grain+passed*passed*cloud[point], squares+passed*passed
			cloud[point] = passed
		}
		s.passed = through + absorbable
		inverse := 1 / s.passed
		s.gain, s.density = absorbable*inverse, thermal+orders*share
		toVariance := inverse * inverse * perPixels
		s.grain, s.thermalGrain = max(grain, 0)*toVariance, squares*max(thermal, 0)*toVariance
		deviation := math.Sqrt(f.noise.variance(i, s))
		s.weight = 0
		if data[i] != missing {
			s.weight = 1 / deviation
		}
		ratio := float64(data[i]) * math.Exp(min(f.smooth[i], 30)) * inverse
		f.residual.values[i] = s.weight * shortfall(ratio, deviation)
		for point := range f.points {
			cloud[point] *= s.weight * inverse
		}
		if shared {
			f.columns[own+unabsorbed].values[i] = s.weight * (absorbable/(1-through) - 1) * inverse
		}
	}
}

// weigh turns the derivatives of the thermal clouds, the plane and the fringes into those of the residual.
func (f *fitter) weigh(own int) {
	for p := thermalU; p < min(own+firstRing, len(f.columns)); p++ {
		values, state := f.columns[p].values, f.state[f.columns[p].from:]
		switch {
		case p >= offset && p < ownParameters, p >= len(f.start) && p < own:
			for i := range values {
				values[i] *= state[i].weight
			}
		case p != own+unabsorbed:
			for i := range values {
				values[i] *= state[i].weight * state[i].gain
			}
		}
	}
}

// shortfall is the residual density, from the ratio of the measured light to the predicted. Within the noise it is
// linear, and so unbiased. Far above, it grows as the logarithm, which keeps a fit from overshooting.
func shortfall(ratio, deviation float64) float64 {
	if knee := 1.2 + 5*deviation; ratio > knee {
		return 1 - knee*(1+math.Log(ratio/knee))
	}
	return 1 - ratio
}

func (f *fitter) deriveOrder(own []parameter, i int, shared bool) {
	e, atoms, order := f.ellipse(own, i), f.atoms(own)[i].value, float64(f.orders[i])
	byAtoms, d := f.columns[ownParameters+i], f.columns
	var common, departure []column
	if shared {
		common = d[len(own):]
		departure = common[sharedParameters+perOrder*i:][:perOrder]
		// An order that is all but empty would only fit its shape to the noise.
		end := byAtoms.from
		if atoms > f.total(own)/200 {
			end += len(byAtoms.values)
		}
		for p := range departure {
			departure[p].reset(byAtoms.from, end)
		}
	}
	perU, perV, peak, table := 1/e.widthU, 1/e.widthV, e.peak(), basis()
	for j := range f.samples[i] {
		s := &f.samples[i][j]
		gain := f.cloud[s.cell][s.point] * peak
		byAtoms.values[s.cell-byAtoms.from] += gain * s.value
		gain *= atoms
		byOrder := [perOrder]float64{
			shiftU: -gain * (s.byA*perU - s.byB*e.shear*perV), shiftV: -gain * s.byB * perV,
			widthU: -gain * (s.byA*s.a + s.value), widthV: -gain * (s.byB*s.b + s.value),
		}
		for p, x := range byOrder[:skew] {
			d[p].values[s.cell] += x
		}
		if !shared {
			continue
		}
		common[shear].values[s.cell] += byOrder[shiftV] * s.a * e.widthU
		common[stepU].values[s.cell] += order * byOrder[shiftU]
		common[stepV].values[s.cell] += order * byOrder[shiftV]
		common[kurtosisAcross].values[s.cell] += gain * s.gaussian * hermite4(s.b)
		common[humps].values[s.cell] += gain * s.gaussian * hermite6(s.a)
		for ring, value := range &table[s.entry].rings {
			common[firstRing+ring].values[s.cell] += gain * value
		}
		byOrder[skew], byOrder[kurtosis] = gain*s.gaussian*hermite3(s.a), gain*s.gaussian*hermite4(s.a)
		for p := 0; p < perOrder && len(departure[p].values) > 0; p++ {
			departure[p].values[s.cell-byAtoms.from] += byOrder[p]
		}
	}
}

// total adds up the orders that are counted.
func (m *model) total(own []parameter) (sum float64) {
	for i, atoms := range m.atoms(own) {
		if m.counted(i) {
			sum += atoms.value
		}
	}
	return sum
}

// counted reports whether an order lies well within the picture.
func (m *model) counted(i int) bool {
	return margin(m.region, m.centre(m.orders[i])) >= 1.5*m.layout.widthU
}
