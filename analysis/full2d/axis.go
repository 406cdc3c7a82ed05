package full2d

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/lattice"
)

// An axis is one coordinate: its box, and the factor of the state on it. Each vector of the factor holds
// one or more copies of the box, end to end.
type axis struct {
	lattice.Box
	factor
	momenta, positions []float64 // of the entries of one copy; positions run from 0 up, then from the lowest to 0
	plans              []*fourier.CmplxFFT
}

func newAxis(box lattice.Box) *axis {
	n := box.Size()
	a := &axis{
		Box: box, momenta: make([]float64, n), positions: make([]float64, n),
		plans: make([]*fourier.CmplxFFT, parallel.Workers()),
	}
	for i := range n {
		a.momenta[i] = 2 * float64(i-n/2) / float64(box.Sites)
		a.positions[i] = float64((i+n/2)%n-n/2) * math.Pi / float64(2*box.Reach+1)
	}
	return a
}

func (a *axis) halfLength() float64 { return math.Pi * float64(a.Sites) / 2 }

// start makes the factor one packet of momentum width sigma, whose amplitudes on the orders are given for each q.
func (a *axis) start(sigma float64, copies int, orders func(q float64) []float64) {
	packet := make([]complex128, a.Size())
	for i, q := range a.Quasimomenta() {
		envelope := 1.0
		if sigma > 0 {
			envelope = math.Exp(-q * q / (4 * sigma * sigma))
		}
		for order, amplitude := range orders(q) {
			packet[order*a.Sites+i] = complex(envelope*math.Abs(amplitude), 0)
		}
	}
	a.vectors = matrix{slices.Repeat(packet, copies)}
	a.orthonormalise()
}

// copy returns one copy of each vector.
func (a *axis) copy(i int) matrix {
	part := make(matrix, len(a.vectors))
	for k, v := range a.vectors {
		part[k] = v[i*a.Size():][:a.Size()]
	}
	return part
}

func (a *axis) toPosition() { a.transform((*fourier.CmplxFFT).Sequence) }
func (a *axis) toMomentum() { a.transform((*fourier.CmplxFFT).Coefficients) }

func (a *axis) transform(fft func(plan *fourier.CmplxFFT, dst, src []complex128) []complex128) {
	parallel.For(len(a.vectors), func(worker, k int) {
		if a.plans[worker] == nil {
			a.plans[worker] = fourier.NewCmplxFFT(a.Size())
		}
		for part := range slices.Chunk(a.vectors[k], a.Size()) {
			cmplxs.ScaleReal(1/math.Sqrt(float64(a.Size())), fft(a.plans[worker], part, part))
		}
	})
}

// perCopy returns the diagonal operator f(Ω, value), for the Ω of each copy.
func perCopy(omegas, values []float64, f func(omega, value float64) float64) (operator []float64) {
	for _, omega := range omegas {
		for _, value := range values {
			operator = append(operator, f(omega, value))
		}
	}
	return operator
}

// kick multiplies every vector by exp(−i·phase).
func (a *axis) kick(phases []float64) {
	turns := make([]complex128, len(phases))
	for i, phase := range phases {
		turns[i] = phasor(-phase)
	}
	for _, v := range a.vectors {
		cmplxs.Mul(v, turns)
	}
}

// distribution returns the probability of each entry, summed over the copies, of a state in Schmidt form.
func (a *axis) distribution(weights []float64) []float64 {
	p := make([]float64, a.Size())
	for k, weight := range weights {
		norm := real(cmplxs.Dot(a.vectors[k], a.vectors[k]))
		if norm == 0 {
			continue
		}
		for part := range slices.Chunk(a.vectors[k], len(p)) {
			for i, z := range part {
				p[i] += weight / norm * abs2(z)
			}
		}
	}
	return p
}

// mean is that of a coordinate in the first vector.
func (a *axis) mean(coordinates []float64) float64 {
	return floats.Dot(a.distribution([]float64{1}), coordinates)
}

// beyond is the probability of the entries whose coordinate is further from 0 than the limit.
func beyond(p, coordinates []float64, limit float64) (sum float64) {
	for i, x := range coordinates {
		if math.Abs(x) > limit {
			sum += p[i]
		}
	}
	return sum
}

// The sizes that a box may have. Their small prime factors keep the Fourier transform quick.
var (
	siteCounts = []int{32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024, 1536, 2048}
	reaches    = []int{7, 10, 12, 17, 22, 37, 62}
)

// next returns the first of the sizes above size, or 0.
func next(sizes []int, size int) int {
	if i, _ := slices.BinarySearch(sizes, size+1); i < len(sizes) {
		return sizes[i]
	}
	return 0
}
