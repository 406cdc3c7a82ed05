package count

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A shot's own parameters. Lengths are in pixels, and widths are logarithms. These are followed by the atoms of each
// order, as optical density times pixels, by the heights of any halos, and by the fringes.
const (
	shiftU = iota
	shiftV
	widthU
	widthV
	thermalU
	thermalV
	thermalWidthU
	thermalWidthV
	haloU
	haloV
	haloWidthU
	haloWidthV
	thermalHeight
	offset
	slopeU
	slopeV
	ownParameters
)

// The parameters that all shots share. They start with the means of a shot's own up to haloWidthV, and are followed
// by those of each order.
const (
	means = haloWidthV + 1

	unabsorbed = iota - 1 + means
	shear
	stepU
	stepV
	bunching // the weight of the second term of a Bose gas in the thermal cloud
	kurtosisAcross
	humps // the sixth Hermite term along the axis, without which a halo would stand in for an order with two
	firstHaloTerm
	firstRing        = firstHaloTerm + haloTerms
	sharedParameters = firstRing + rings
)

// An order departs from the others in the four parameters from shiftU to widthV, and in its shape along the axis.
const (
	skew = widthV + 1 + iota
	kurtosis
	perOrder
)

// A parameter has a Gaussian prior, and moves by at most limit in one step of a fit.
type parameter struct{ value, mean, deviation, limit float64 }

func newParameter(mean, deviation, limit float64) parameter {
	return parameter{mean, mean, deviation, limit}
}

func (p *parameter) move(step float64) { p.value += min(max(step, -p.limit), p.limit) }

// A model is what is known of all the shots.
type model struct {
	*grid
	layout  layout
	orders  []int        // also those that only reach into the picture
	points  []complex128 // at which a cell is sampled, from its centre
	start   []parameter  // of each shot
	shared  []parameter
	learned *mat.SymDense // the information about shared in the other shots
	profile profile
	noise   noise

	bySaturation []float64 // that of the mean shot
}

func newModel(g *grid, l layout, saturation float64) *model {
	m := &model{grid: g, layout: l, points: []complex128{0}, orders: g.orders(g.region, -2*l.widthU)}
	if g.side > 1 {
		// Four points have the pixels' moments up to the third.
		d := math.Sqrt(float64(g.side*g.side-1) / 12)
		m.points = []complex128{complex(d, d), complex(d, -d), complex(-d, d), complex(-d, -d)}
		for i := range m.points {
			m.points[i] /= g.direction()
		}
	}
	spacing, size, free := g.spacing(), g.high-g.low, math.Inf(1)
	logHalo := math.Log(2.2 * math.Sqrt(l.widthU*l.widthV))
	m.start = []parameter{
		shiftU:        newParameter(0, spacing/2, l.widthU),
		shiftV:        newParameter(0, imag(size)/4, l.widthV),
		widthU:        newParameter(math.Log(l.widthU), 0.2, 0.3),
		widthV:        newParameter(math.Log(l.widthV), 0.2, 0.3),
		thermalU:      newParameter(0, spacing/4, spacing/4),
		thermalV:      newParameter(0, spacing/4, spacing/4),
		thermalWidthU: newParameter(math.Log(spacing), 0.3, 0.4),
		thermalWidthV: newParameter(math.Log(spacing), 0.3, 0.4),
		haloU:         newParameter(0, spacing/4, l.widthU),
		haloV:         newParameter(0, imag(size)/4, l.widthV),
		haloWidthU:    newParameter(logHalo, 0.2, 0.3),
		haloWidthV:    newParameter(logHalo, 0.2, 0.3),
		thermalHeight: newParameter(0, 3, 0.5),
		offset:        newParameter(0, 10, 1),
		slopeU:        newParameter(0, 1/real(size), free),
		slopeV:        newParameter(0, 1/imag(size), free),
	}
	m.shared = []parameter{
		unabsorbed:     newParameter(0, 0.06, 0.08),
		shear:          newParameter(0, 0.5, 0.3),
		stepU:          newParameter(spacing, spacing/50, l.widthU/4),
		stepV:          newParameter(0, spacing/50, l.widthV/4),
		bunching:       newParameter(0, 0.3, 0.2),
		kurtosisAcross: newParameter(0, 0.03, 0.03),
		humps:          newParameter(0, 0.003, 0.003),
	}
	for p, own := range m.start[:means] {
		m.shared[p] = newParameter(own.mean, 3*own.deviation, own.limit)
	}
	// Halos widen the first guess, and an order that starts too wide keeps some of their atoms.
	m.shared[widthU].value += math.Log(0.7)
	m.shared[widthV].value += math.Log(0.7)
	for term := range haloTerms { // about those of a Bose gas
		weight := math.Ldexp(0.2, -term)
		m.shared = append(m.shared, newParameter(weight, weight, 0.2))
	}
	for ring := range rings {
		m.shared = append(m.shared, newParameter(0, ringDeviation(ring), ringDeviation(ring)))
	}
	m.profile.set(m.shared[firstRing:])
	if saturation > 0 {
		m.shared[unabsorbed] = newParameter(math.Exp(-saturation), 1e-9, 1)
	}
	area := 2 * math.Pi * l.widthU * l.widthV
	for range m.orders {
		m.start = append(m.start, newParameter(0, 30*area, area))
		m.shared = append(m.shared, []parameter{
			shiftU:   newParameter(0, l.widthU/4, l.widthU/2),
			shiftV:   newParameter(0, l.widthV/4, l.widthV/2),
			widthU:   newParameter(0, 0.15, 0.2),
			widthV:   newParameter(0, 0.15, 0.2),
			skew:     newParameter(0, 0.03, 0.03),
			kurtosis: newParameter(0, 0.02, 0.02),
		}...)
	}
	haloHeight := newParameter(0, l.height/2, 0.5)
	m.start = append(m.start, slices.Repeat([]parameter{haloHeight}, len(m.orders))...)
	m.learned = mat.NewSymDense(len(m.shared), nil)
	return m
}

// atoms returns those of each order, among a shot's parameters.
func (m *model) atoms(own []parameter) []parameter { return own[ownParameters:][:len(m.orders)] }

// An ellipse is an order's place and RMS size in one shot.
type ellipse struct{ u, v, widthU, widthV, shear float64 }

func (m *model) ellipse(own []parameter, i int) ellipse {
	order, departure := float64(m.orders[i]), m.shared[sharedParameters+perOrder*i:]
	sum := func(p int) float64 { return own[p].value + departure[p].value }
	return ellipse{
		u: order*m.shared[stepU].value + sum(shiftU), v: order*m.shared[stepV].value + sum(shiftV),
		widthU: math.Exp(sum(widthU)), widthV: math.Exp(sum(widthV)), shear: m.shared[shear].value,
	}
}

// peak is the height of a Gaussian that holds one atom.
func (e ellipse) peak() float64 { return 1 / (2 * math.Pi * e.widthU * e.widthV) }

// scaled returns a place in RMS widths from the centre.
func (e ellipse) scaled(u, v float64) (a, b float64) {
	return (u - e.u) / e.widthU, (v - e.v - e.shear*(u-e.u)) / e.widthV
}

// A column holds a value for each of some consecutive cells.
type column struct {
	from   int
	values []float64
}

// reset makes it zero from one cell up to another.
func (c *column) reset(from, to int) {
	c.from, c.values = from, slices.Grow(c.values[:0], to-from)[:to-from]
	clear(c.values)
}
