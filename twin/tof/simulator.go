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
	camera *Camera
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
	}
	area := math.Pow(s.Field*micronsPerMomentum/float64(s.Size), 2)
	sim.camera = NewCamera(Imaging{
		Rows: s.Size, Cols: s.Size, Photons: s.Photons * area, Absorption: crossSection / area,
		Saturation: s.Saturation, Fringes: s.Fringes, RawFrames: s.RawFrames,
	}, sim.rng)
	for i := range sim.slow {
		sim.slow[i] = sim.rng.NormFloat64()
	}
	return sim, nil
}

// Frames is the number of frames in a shot: the optical density alone, or atoms, light and dark.
func (s Settings) Frames() int {
	if s.RawFrames {
		return rawFrames
	}
	return 1
}

// Next fills dst, which holds Frames() × Size × Size values, with the next shot.
func (s *Simulator) Next(dst []float32) {
	s.release()
	s.camera.Photograph(dst)
}

// release draws this shot's conditions and puts its clouds before the camera.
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

// addCloud takes its place and width in photon momenta, from the middle of the image.
func (s *Simulator) addCloud(atoms, x, y, width float64) {
	pixel, middle := s.Field/float64(s.Size), float64(s.Size-1)/2
	s.camera.AddCloud(atoms, middle+x/pixel, middle+y/pixel, width/pixel)
}
