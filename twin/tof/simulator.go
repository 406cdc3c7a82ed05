package tof

import (
	"math"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// A Simulator gives the consecutive shots of one run.
type Simulator struct {
	Settings
	force  float64
	seed   uint64
	rng    *rand.Rand
	qx, qy float64
	slow   [wanderers]float64 // the drifting part of each fluctuation, with unit variance

	atoms, fringe []float64 // per pixel
	alongX        []float64
	alongY        []float64
}

// The quantities that drift.
const (
	number = iota
	share
	depth
	positionX
	positionY
	momentumX
	momentumY
	wanderers
)

// New returns a run under a force in newtons. Runs that differ in seed or in force have independent noise.
func New(s Settings, force float64, seed uint64) (*Simulator, error) {
	if err := settings.Check(s, ""); err != nil {
		return nil, err
	}
	q := s.Quasimomentum(force)
	if !(math.Abs(q) <= 1e6) {
		return nil, input.Errorf("a force of %g N moves the quasimomentum by %.3g photon momenta, "+
			"and the limit is 1e6: a weak force is near 1e-26 N", force, q)
	}
	sin, cos := math.Sincos(s.Angle * math.Pi / 180)
	sim := &Simulator{
		Settings: s, force: force, seed: seed,
		rng: rand.New(rand.NewPCG(seed, math.Float64bits(force))), qx: q * cos, qy: q * sin,
		atoms: make([]float64, s.Size*s.Size), fringe: make([]float64, s.Size*s.Size),
		alongX: make([]float64, s.Size), alongY: make([]float64, s.Size),
	}
	for i := range sim.slow {
		sim.slow[i] = sim.rng.NormFloat64()
	}
	return sim, nil
}

// Frames is the number of frames in a shot: the optical density alone, or atoms, light and dark.
func (s Settings) Frames() int {
	if s.RawFrames {
		return 3
	}
	return 1
}

// Next fills dst, which holds Frames() × Size × Size values, with the next shot.
func (s *Simulator) Next(dst []float32) {
	s.release()
	s.interfere()
	s.photograph(dst)
}

// release draws this shot's conditions and fills in the expected number of atoms in each pixel.
func (s *Simulator) release() {
	keep := math.Exp(-1.0 / driftShots)
	for i := range s.slow {
		s.slow[i] = keep*s.slow[i] + math.Sqrt(1-keep*keep)*s.rng.NormFloat64()
	}
	vary := func(which int, noise float64) float64 {
		return noise * (s.rng.NormFloat64() + s.Drift*s.slow[which])
	}
	total := s.Atoms * math.Exp(vary(number, s.AtomNoise))
	condensed := total * min(max(s.Condensate+vary(share, s.CondensateNoise), 0), 1)
	// The ground state of one well, taken as harmonic, has ħω = √(2·depth) recoil energies.
	envelope := math.Sqrt(2*s.Depth*math.Exp(vary(depth, s.DepthNoise))) / 4
	x := vary(positionX, s.PositionNoise/micronsPerMomentum)
	y := vary(positionY, s.PositionNoise/micronsPerMomentum)
	qx := s.qx + s.MomentumNoise*s.rng.NormFloat64() + s.Drift*strayMomentum*s.slow[momentumX]
	qy := s.qy + s.MomentumNoise*s.rng.NormFloat64() + s.Drift*strayMomentum*s.slow[momentumY]

	clear(s.atoms)
	// Thermal atoms fill the lowest band, and a filled band does not respond to a force.
	s.addCloud(total-condensed, x, y, math.Sqrt(envelope+s.PeakWidth*s.PeakWidth))
	for _, p := range braggPeaks(qx, qy, envelope) {
		if p.weight > 1e-7 {
			s.addCloud(condensed*p.weight, x+p.x, y+p.y, s.PeakWidth)
		}
	}
}

type peak struct{ x, y, weight float64 }

const rings = 4

// braggPeaks returns the momenta G + q and their shares of the condensate, under an envelope of the given variance.
func braggPeaks(qx, qy, variance float64) (peaks [(2*rings + 1) * (2*rings + 1)]peak) {
	// The reciprocal vectors are (0, √3) and (3/2, √3/2). Folding q back by them gives Bloch oscillations.
	root3 := math.Sqrt(3)
	fold := math.Round(qx / 1.5)
	qx, qy = qx-1.5*fold, math.Remainder(qy-root3/2*fold, root3)
	var sum float64
	for i := range peaks {
		m, n := float64(i/(2*rings+1)-rings), float64(i%(2*rings+1)-rings)
		x, y := qx+1.5*m, qy+root3*(n+m/2)
		peaks[i] = peak{x, y, math.Exp(-(x*x + y*y) / (2 * variance))}
		sum += peaks[i].weight
	}
	for i := range peaks {
		peaks[i].weight /= sum
	}
	return peaks
}

func (s *Simulator) addCloud(atoms, x, y, width float64) {
	left, right := s.profile(s.alongX, x, width)
	top, bottom := s.profile(s.alongY, y, width)
	for row := top; row < bottom; row++ {
		line, inRow := s.atoms[row*s.Size:], atoms*s.alongY[row]
		for col := left; col < right; col++ {
			line[col] += inRow * s.alongX[col]
		}
	}
}

// profile integrates a unit Gaussian over each pixel in [from, to), outside which it is negligible.
func (s *Simulator) profile(dst []float64, centre, width float64) (from, to int) {
	pixel := s.Field / float64(s.Size)
	centre, width = centre/pixel+float64(s.Size)/2, width/pixel
	from, to = max(int(centre-6*width), 0), min(int(centre+6*width)+1, s.Size)
	below := math.Erf((float64(from) - centre) / (math.Sqrt2 * width))
	for i := from; i < to; i++ {
		above := math.Erf((float64(i+1) - centre) / (math.Sqrt2 * width))
		dst[i], below = (above-below)/2, above
	}
	return from, to
}

// fringeWaves are in cycles across the image. They belong to the optics, so every run has the same.
var fringeWaves = [...][2]float64{{5.3, 2.1}, {-3.4, 8.7}, {11.6, -6.2}}

// interfere draws the fringes that are left when the optics move between the atoms frame and the light frame.
func (s *Simulator) interfere() {
	clear(s.fringe)
	sines, cosines := s.alongX, s.alongY
	for _, wave := range fringeWaves {
		scale := s.Fringes / math.Sqrt(float64(len(fringeWaves)))
		a, b := scale*s.rng.NormFloat64(), scale*s.rng.NormFloat64()
		step := 2 * math.Pi / float64(s.Size)
		for col := range sines {
			sines[col], cosines[col] = math.Sincos(step * wave[0] * float64(col))
		}
		for row := range s.Size {
			sin, cos := math.Sincos(step * wave[1] * float64(row))
			even, odd := a*cos+b*sin, b*cos-a*sin
			for col := range sines {
				s.fringe[row*s.Size+col] += even*cosines[col] + odd*sines[col]
			}
		}
	}
}

// photograph counts atoms and photons, each with its shot noise in the Gaussian limit.
func (s *Simulator) photograph(dst []float32) {
	area := math.Pow(s.Field*micronsPerMomentum/float64(s.Size), 2)
	probe, unabsorbed := s.Photons*area, math.Exp(-s.Saturation)
	count := func(photons float64) float64 {
		return darkLevel + photons + math.Sqrt(photons+readNoise*readNoise)*s.rng.NormFloat64()
	}
	pixels := len(s.atoms)
	for i, expected := range s.atoms {
		density := (expected + math.Sqrt(expected)*s.rng.NormFloat64()) * crossSection / area
		transmitted := (unabsorbed + (1-unabsorbed)*math.Exp(-density)) * max(1+s.fringe[i], 0)
		atoms, light, dark := count(probe*transmitted), count(probe), count(0)
		if s.RawFrames {
			dst[i], dst[pixels+i], dst[2*pixels+i] = float32(atoms), float32(light), float32(dark)
		} else {
			dst[i] = float32(math.Log(max(light-dark, 1) / max(atoms-dark, 1)))
		}
	}
}
