package lattice

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/input"
)

// Bins are evenly spaced intervals of momentum.
type Bins struct {
	First, Width float64 // the centre of the first, and their spacing, in ħk
	Count        int
}

// Centre is the momentum in the middle of a bin.
func (b Bins) Centre(bin int) float64 { return b.First + float64(bin)*b.Width }

// AreOrders reports whether each bin is one order. Such bins move with the cloud, as an experimenter's do.
func (b Bins) AreOrders() bool { return b.Width == 2 && math.Mod(b.First, 2) == 0 }

// A Detector shares the entries of waves on one grid among its outcomes. It is safe for concurrent use.
type Detector struct {
	Noise float64 // the read-out's, if the outcomes are populations

	readout       Readout
	interpolation int
	bins          Bins // of the first order, if the footprints repeat
	count         int
	footprints    []footprint // of the first entries; the later ones repeat them,
	stride        int         // each time this many outcomes further on
	shift         float64     // of the waves that the footprints are for
	uniform       func() []float64
}

// A footprint is the outcomes that an entry reaches, and its share in each.
type footprint struct {
	first  int
	shares []float64
}

// tails is how many widths of a blur are kept on either side.
const tails = 6

// interpolationFor is the factor that takes w's quasimomenta close enough together for a read-out.
func interpolationFor(w *Wave, r Readout) int {
	switch {
	case len(w.Q) == 1 || w.Interpolation == 0:
		return 1
	case r.Resolved():
		return w.Interpolation
	}
	factor := 1
	for r.Resolution > 0 && w.Q[1]-w.Q[0] > float64(factor)*r.Resolution/2 {
		factor *= 2
	}
	return factor
}

// newDetector returns one whose outcomes lose nothing of what the read-out tells. It treats each order alike.
func newDetector(w *Wave, r Readout) *Detector {
	d := &Detector{readout: r, interpolation: interpolationFor(w, r), stride: 1}
	points, spacing := w.points(d.interpolation)
	d.footprints = make([]footprint, points)
	whole := []float64{1}
	switch {
	case r.Resolution > 0:
		d.setPixels(w.Q[0], spacing, r.Resolution, 3)
	case r.Resolved() && points > 1:
		d.bins, d.stride = Bins{First: w.Q[0], Width: spacing}, points
		for i := range d.footprints {
			d.footprints[i] = footprint{i, whole}
		}
	default:
		d.bins, d.Noise = Bins{Width: 2}, r.Noise
		for i := range d.footprints {
			d.footprints[i].shares = whole
		}
	}
	d.bins.First += w.Shift - 2*float64(w.Reach)
	last := d.footprints[points-1]
	d.count = 2*w.Reach*d.stride + max(d.stride, last.first+len(last.shares))
	if w.reused {
		d.uniform = d.uniformOutcomes(w.envelope, len(w.C))
	}
	return d
}

// points returns the count and the spacing of w's quasimomenta after an interpolation.
func (w *Wave) points(interpolation int) (count int, spacing float64) {
	if len(w.Q) == 1 {
		return 1, 0
	}
	return len(w.Q) * interpolation, (w.Q[1] - w.Q[0]) / float64(interpolation)
}

// setPixels lays out a camera's pixels. They divide the spacing of the orders, whose images may overlap.
func (d *Detector) setPixels(firstQ, spacing, resolution, pixelsPerWidth float64) {
	perOrder := math.Ceil(2 * pixelsPerWidth / resolution)
	width := 2 / perOrder
	d.bins = Bins{First: width * math.Floor((firstQ-tails*resolution)/width), Width: width, Count: math.MaxInt32}
	// A pixel blurs too, so the lens is made that much sharper (Sheppard's correction).
	lens := gaussian(math.Sqrt(resolution*resolution - width*width/12))
	for i := range d.footprints {
		d.footprints[i], _ = lens.footprint(firstQ+float64(i)*spacing, d.bins, nil)
	}
	last := d.footprints[len(d.footprints)-1]
	d.stride = min(int(perOrder), last.first+len(last.shares))
}

// maxShares bounds the memory of a detector.
const maxShares = 30_000_000

// NewDetector returns one that counts in the given bins, through a camera's blur if resolution is not 0.
// It serves the waves on the grid of w.
func NewDetector(w *Wave, bins Bins, resolution float64) (*Detector, error) {
	r := Readout{Orders: bins.AreOrders(), Resolution: resolution}
	d := &Detector{readout: r, interpolation: interpolationFor(w, r), bins: bins, count: bins.Count}
	points, _ := w.points(d.interpolation)
	if float64(points*(2*w.Reach+1))*min(2*tails*resolution/bins.Width, float64(bins.Count)) > maxShares {
		return nil, input.Errorf("bins of width %.3g are needlessly fine for a camera of resolution %g: join them",
			bins.Width, resolution)
	}
	return d.aimedAt(w), nil
}

// aimedAt returns d with a footprint in its bins for each entry of w.
func (d Detector) aimedAt(w *Wave) *Detector {
	points, spacing := w.points(d.interpolation)
	spread := box(max(spacing, 1e-9))
	if d.readout.Resolution > 0 {
		spread = gaussian(d.readout.Resolution)
	}
	lowest := w.Q[0] - 2*float64(w.Reach)
	d.shift = w.Shift
	if !d.bins.AreOrders() {
		lowest += w.Shift
	}
	d.footprints = make([]footprint, points*(2*w.Reach+1))
	var room []float64
	for entry := range d.footprints {
		momentum := lowest + float64(entry%points)*spacing + 2*float64(entry/points)
		d.footprints[entry], room = spread.footprint(momentum, d.bins, room)
	}
	return &d
}

// A blur spreads a momentum: below(x) is the share that lands less than x above it, and none lands beyond ±reach.
type blur struct {
	reach float64
	below func(x float64) float64
}

func gaussian(width float64) blur {
	return blur{tails * width, func(x float64) float64 { return math.Erfc(-x/width/math.Sqrt2) / 2 }}
}

func box(width float64) blur {
	return blur{width / 2, func(x float64) float64 { return min(max(x/width+0.5, 0), 1) }}
}

// footprint takes the memory for its shares from room, and returns what is left of that.
func (b blur) footprint(momentum float64, bins Bins, room []float64) (footprint, []float64) {
	offset := momentum - (bins.First - bins.Width/2)
	edge := func(x float64) int { return int(min(max(x, 0), float64(bins.Count))) }
	first, end := edge((offset-b.reach)/bins.Width), edge((offset+b.reach)/bins.Width+1)
	if len(room) < end-first {
		room = make([]float64, max(end-first, min(2*cap(room)+64, 4096)))
	}
	shares := room[:end-first]
	before := b.below(float64(first)*bins.Width - offset)
	for i := range shares {
		after := b.below(float64(first+i+1)*bins.Width - offset)
		shares[i], before = after-before, after
	}
	return footprint{first, shares}, room[len(shares):]
}

// Width is that of an outcome, in momentum.
func (d *Detector) Width() float64 { return d.bins.Width }

// Momenta returns the centre of each outcome, in increasing order.
func (d *Detector) Momenta() []float64 {
	momenta := make([]float64, d.count)
	for i := range momenta {
		momenta[i] = d.bins.Centre(i)
		if d.stride > 0 {
			momenta[i] = d.bins.Centre(i%d.stride) + 2*float64(i/d.stride)
		}
	}
	return momenta
}

func (d *Detector) newOutcomes(tangents int) *Outcomes {
	out := &Outcomes{Detector: d, P: make([]float64, d.count)}
	for range tangents {
		out.DP = append(out.DP, make([]float64, d.count))
	}
	return out
}

// Measure returns the distribution of outcomes of w.
func (d *Detector) Measure(w *Wave) *Outcomes {
	if d.stride == 0 && w.Shift != d.shift && !d.bins.AreOrders() {
		d = d.aimedAt(w)
	}
	out := d.newOutcomes(len(w.D))
	d.measure(out, w.Interpolated(d.interpolation))
	return out
}

func (d *Detector) measure(out *Outcomes, w *Wave) {
	clear(out.P)
	for _, dp := range out.DP {
		clear(dp)
	}
	for start, offset := 0, 0; start < len(w.C); start, offset = start+len(d.footprints), offset+d.stride {
		amplitudes := w.C[start:][:len(d.footprints)]
		for i, f := range d.footprints {
			f.deposit(out.P[offset:], square(amplitudes[i]))
		}
		for k, dp := range out.DP {
			tangent := w.D[k][start:][:len(d.footprints)]
			for i, f := range d.footprints {
				f.deposit(dp[offset:], slope(amplitudes[i], tangent[i]))
			}
		}
	}
}

func (f footprint) deposit(outcomes []float64, amount float64) {
	if len(f.shares) == 1 {
		outcomes[f.first] += amount * f.shares[0]
		return
	}
	floats.AddScaled(outcomes[f.first:][:len(f.shares)], amount, f.shares)
}

// Collect is the transpose of measuring: what an entry of a search's wave collects from values on the outcomes.
// It turns a gradient by P into one by |c|².
func (d *Detector) Collect(values []float64, entry int) float64 {
	f := d.footprints[entry%len(d.footprints)]
	return floats.Dot(values[entry/len(d.footprints)*d.stride+f.first:][:len(f.shares)], f.shares)
}
