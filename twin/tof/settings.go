package tof

import "math"

// Settings describes the apparatus. Each noise is a standard deviation from shot to shot.
type Settings struct {
	Atoms      float64 `help:"mean number of atoms" range:"[100,1e8]"`
	Condensate float64 `help:"share of the atoms in the condensate" range:"(0,1]"`
	Depth      float64 `help:"lattice depth from peak to valley, in recoil energies" range:"[1,40]"`
	PeakWidth  float64 `help:"RMS width of a Bragg peak, in photon momenta" range:"[0.02,1]"`
	PushTime   float64 `help:"how long the force acts, in seconds" range:"(0,1]"`
	Angle      float64 `help:"force's direction in degrees: 0 to later columns, 90 to later rows" range:"[-360,360]"`

	Size       int     `help:"pixels along each side" range:"[16,1024]"`
	Field      float64 `help:"side of the image, in photon momenta" range:"[2,20]"`
	Photons    float64 `help:"detected probe photons per square micrometre" range:"[1,1e6]"`
	Saturation float64 `help:"the largest optical density that can be seen" range:"[0.1,20]"`
	RawFrames  bool    `help:"give the atoms, light and dark frames in place of the optical density"`

	AtomNoise       float64 `help:"relative noise of the atom number" range:"[0,0.5]"`
	CondensateNoise float64 `help:"noise of the condensate's share" range:"[0,0.3]"`
	DepthNoise      float64 `help:"relative noise of the depth" range:"[0,0.2]"`
	PositionNoise   float64 `help:"noise of the cloud's position along each axis, in micrometres" range:"[0,100]"`
	MomentumNoise   float64 `help:"noise of the quasimomentum along each axis, in photon momenta" range:"[0,0.5]"`
	Fringes         float64 `help:"RMS optical density of the interference fringes" range:"[0,0.3]"`
	Drift           float64 `help:"slow drift, as a multiple of the noise from shot to shot" range:"[0,10]"`
}

// Default is 2×10⁵ atoms in a 1064 nm lattice, imaged on the D2 line after 30 ms of flight.
func Default() Settings {
	return Settings{
		Atoms: 2e5, Condensate: 0.6, Depth: 8, PushTime: 1e-3, Angle: 90,
		// A chemical potential near h × 1 kHz expands to a Thomas-Fermi radius of 0.7 photon momenta,
		// and the RMS is that over √7.
		PeakWidth: 0.25,
		// The field holds the second ring of peaks, without which the centre of mass would follow the force.
		Size: 64, Field: 7.6,
		// 50 µs at a fifth of the saturation intensity, of which 30% is detected.
		Photons: 200, Saturation: 3,
		AtomNoise: 0.03, CondensateNoise: 0.02, DepthNoise: 0.01, PositionNoise: 2, Fringes: 0.01,
	}
}

const (
	planck         = 6.62607015e-34   // J·s
	mass           = 1.443160648e-25  // kg
	photonMomentum = planck / 1064e-9 // kg·m/s
	flightTime     = 30e-3            // s
	// micronsPerMomentum is how far an atom with one photon's momentum flies.
	micronsPerMomentum = photonMomentum / mass * flightTime * 1e6
	crossSection       = 3 * 0.780241 * 0.780241 / (2 * math.Pi) // µm², resonant

	// driftShots is the drift's correlation time: ten hours of 38 s cycles.
	driftShots = 1000
	// strayMomentum is the quasimomentum from stray fields at a drift of 1, in photon momenta.
	strayMomentum = 0.003
)

// Quasimomentum returns q = F·ΔT/ħ in lattice photon momenta, for a force in newtons.
func (s Settings) Quasimomentum(force float64) float64 { return force * s.PushTime / photonMomentum }
