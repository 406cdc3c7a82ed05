package count

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/metrology"
	"github.com/gyrogym/gyrogym/twin/shots"
)

const testAtoms = 40000

// populations are those of the orders from -3 to 3.
var populations = []float64{0, 0.04, 0.3, 0.1, 0.4, 0.15, 0.01}

// draw returns a shot's atoms in those orders, which vary by much more than their shot noise.
func draw(rng *rand.Rand) []float64 {
	p := make([]float64, len(populations))
	for i := range p {
		p[i] = populations[i] * math.Exp(0.2*rng.NormFloat64())
	}
	floats.Scale(1/floats.Sum(p), p)
	return metrology.Multinomial(rng, int(testAtoms*(1+0.05*rng.NormFloat64())), p)
}

// A scene makes optical densities in ways that package camera does not: atom by atom, or without their shot noise;
// with other profiles; and with new fringes in every shot.
type scene struct {
	rows, cols     int
	zero, step     complex128
	widthX, widthY float64
	unequal        float64                         // the share by which each order is wider than the one before
	profile        func(rng *rand.Rand) complex128 // draws an atom's place, with unit RMS along each axis
	smooth         bool                            // Gaussian peaks, without the atoms' shot noise
	perAtom        float64                         // optical density
	thermal        float64                         // optical density
	halos          []float64                       // thermal atoms around each order, for each one in the orders
	haloWidth      float64
	haloProfile    func(rng *rand.Rand) complex128
	unabsorbed     float64 // the share of the light that passes any cloud
	wander         float64
	fringes        float64
	noise          float64 // in optical density, if there is no probe
	photons        float64 // in the middle of a Gaussian probe
	ceiling        float64
}

func gaussian(rng *rand.Rand) complex128 { return complex(rng.NormFloat64(), rng.NormFloat64()) }

// thomasFermi projects an inverted parabola, which is itself the projection of a ball in five dimensions.
func thomasFermi(rng *rand.Rand) complex128 {
	var x [7]float64
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return complex(x[0], x[1]) * complex(math.Sqrt(7)/floats.Norm(x[:], 2), 0)
}

// bose draws from an ideal gas at the point of condensing: a sum of Gaussians, of which the kth has 1/k³ of the atoms.
func bose(rng *rand.Rand) complex128 {
	const zeta3 = 1.202
	k := 1.0
	for rest := zeta3*rng.Float64() - 1; rest > 0; rest -= 1 / (k * k * k) {
		k++
	}
	return gaussian(rng) / complex(math.Sqrt(k), 0)
}

func usualScene() scene {
	return scene{
		rows: 72, cols: 168, zero: 83.3 + 35.6i, step: 22.5 + 2.3i, widthX: 3, widthY: 3, profile: gaussian,
		perAtom: 0.004, thermal: 0.05, wander: 1, fringes: 0.01, noise: 0.02, ceiling: math.Inf(1),
	}
}

func (s scene) settings() Settings {
	return Settings{Zero: pointAt(s.zero + 1.5 - 1i), First: pointAt(s.zero + s.step - 1 + 1.5i), Atoms: testAtoms}
}

func (s scene) place(m shots.Image, atom complex128) {
	if x, y := real(atom)+0.5, imag(atom)+0.5; x >= 0 && int(x) < s.cols && y >= 0 && int(y) < s.rows {
		m.Values[int(y)*s.cols+int(x)] += s.perAtom
	}
}

func (s scene) image(rng *rand.Rand, atoms []float64) shots.Image {
	m := shots.Image{Region: shots.Region{Width: s.cols, Height: s.rows}, Values: make([]float64, s.rows*s.cols)}
	zero := s.zero + complex(s.wander, 0)*gaussian(rng)
	for i, n := range atoms {
		centre, size := zero+complex(float64(i-3), 0)*s.step, math.Pow(1+s.unequal, float64(i-3))
		widthX, widthY := size*s.widthX, size*s.widthY
		for pixel := 0; pixel < len(m.Values) && s.smooth; pixel++ {
			x, y := (float64(pixel%s.cols)-real(centre))/widthX, (float64(pixel/s.cols)-imag(centre))/widthY
			if x*x+y*y < 40 {
				m.Values[pixel] += s.perAtom * n * math.Exp(-(x*x+y*y)/2) / (2 * math.Pi * widthX * widthY)
			}
		}
		for atom := 0; atom < int(n) && !s.smooth; atom++ {
			z := s.profile(rng)
			s.place(m, centre+complex(widthX*real(z), widthY*imag(z)))
		}
	}
	if s.halos != nil { // their share and their temperature vary from shot to shot
		share, width := math.Exp(0.2*rng.NormFloat64()), s.haloWidth*math.Exp(0.07*rng.NormFloat64())
		for i, halo := range s.halos {
			for range int(testAtoms * share * halo) {
				s.place(m, zero+complex(float64(i-3), 0)*s.step+complex(width, 0)*s.haloProfile(rng))
			}
		}
	}
	var waves [2][3]float64
	for i := range waves {
		waves[i] = [3]float64{0.2 * rng.NormFloat64(), 0.2 * rng.NormFloat64(), 7 * rng.Float64()}
	}
	if s.photons > 0 {
		m.Light = make([]float64, len(m.Values))
	}
	offset := 0.02 * rng.NormFloat64()
	for pixel, density := range m.Values {
		x, y := float64(pixel%s.cols)-real(zero), float64(pixel/s.cols)-imag(zero)
		density += s.thermal * math.Exp(-(x*x+y*y)/(2*20*20))
		if s.unabsorbed > 0 {
			density = -math.Log(s.unabsorbed + (1-s.unabsorbed)*math.Exp(-density))
		}
		density += offset
		for _, wave := range waves {
			density += s.fringes * math.Cos(wave[0]*x+wave[1]*y+wave[2])
		}
		m.Values[pixel] = min(density+s.noise*rng.NormFloat64(), s.ceiling)
		if s.photons > 0 {
			detect := func(photons float64) float64 { return photons + math.Sqrt(photons+25)*rng.NormFloat64() }
			probe := s.photons * math.Exp(-(x*x+y*y)/(2*50*50))
			m.Values[pixel], m.Light[pixel] = detect(probe*math.Exp(-density)), detect(probe)
		}
	}
	return m
}

func (s scene) shoot(seed uint64, n int) (images []shots.Image, truth [][]float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for range n {
		truth = append(truth, draw(rng))
		images = append(images, s.image(rng, truth[len(truth)-1]))
	}
	return images, truth
}

func meanAtoms(truth [][]float64) (mean float64) {
	for _, atoms := range truth {
		mean += floats.Sum(atoms) / float64(len(truth))
	}
	return mean
}

// checkPulls compares the counts with the truth, in units of sigma. Each order's bias must be under half of sigma, and
// sigma must be right within 20%, each apart from 2.5 standard errors; over all orders, without that allowance.
// With halos, sigma has a part that is no noise, so the bias may reach it, and the scatter may be only half of it.
func checkPulls(t *testing.T, r *Result, truth [][]float64, halos bool) {
	t.Helper()
	mostBias, leastSpread := 0.5, 0.8
	if halos {
		mostBias, leastSpread = 1, 0.5
	}
	if len(r.Shots) != len(truth) {
		t.Errorf("left out: %v", r.LeftOut)
	}
	var all []float64
	var log string
	_, sigmas := r.Means()
	for i, order := range r.Orders {
		var pulls []float64
		for _, shot := range r.Shots {
			want := 0.0
			if order >= -3 && order <= 3 {
				want = truth[shot.Index][order+3]
			}
			pulls = append(pulls, (shot.Count[i]-want)/shot.Sigma[i])
		}
		bias, spread := stat.MeanStdDev(pulls, nil)
		log += fmt.Sprintf("%d: ±%.0f %+.2f ×%.2f | ", order, sigmas[i], bias, spread)
		chance := 2.5 / math.Sqrt(float64(len(pulls)))
		if !(math.Abs(bias) < mostBias+chance && max(spread-1.2, leastSpread-spread) < chance/math.Sqrt2) {
			t.Errorf("order %d has a bias of %.2f sigma, and scatters by %.2f", order, bias, spread)
		}
		all = append(all, pulls...)
	}
	rms := floats.Norm(all, 2) / math.Sqrt(float64(len(all)))
	t.Logf("%sRMS %.2f; misfit %.2f, unabsorbed %.4f, width %.2f", log, rms, r.Misfit, r.Unabsorbed, r.Width)
	if !(math.Abs(rms-1) < 0.2) {
		t.Errorf("the errors are %.2f times sigma", rms)
	}
}
