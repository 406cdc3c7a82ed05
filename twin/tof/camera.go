package tof

import (
	"math"
	"math/rand/v2"
)

const (
	darkLevel = 100 // counts
	readNoise = 5   // counts
	rawFrames = 3   // atoms, light and dark
)

// Imaging describes absorption imaging, in pixels.
type Imaging struct {
	Rows, Cols int
	Photons    float64 // of the probe, detected in a pixel
	Absorption float64 // the optical density that one atom gives to a pixel
	Saturation float64 // the largest optical density that can be seen
	Fringes    float64 // their RMS optical density
	RawFrames  bool    // give the atoms, light and dark frames in place of the optical density
}

// A Camera photographs the round Gaussian clouds that were added since its last shot.
// Their x and y are a column and a row, from 0.
type Camera struct {
	Imaging
	rng                      *rand.Rand
	expected, placed, fringe []float64 // per pixel
	alongX, alongY, spareX   []float64
}

// NewCamera returns a camera that draws its noise from rng.
func NewCamera(imaging Imaging, rng *rand.Rand) *Camera {
	pixels := func() []float64 { return make([]float64, imaging.Rows*imaging.Cols) }
	return &Camera{
		Imaging: imaging, rng: rng, expected: pixels(), placed: pixels(), fringe: pixels(),
		alongX: make([]float64, imaging.Cols), spareX: make([]float64, imaging.Cols),
		alongY: make([]float64, imaging.Rows),
	}
}

// AddCloud adds a cloud with that many atoms on average, and the given RMS width.
func (c *Camera) AddCloud(atoms, x, y, width float64) {
	c.spread(x, y, width, func(pixel int, share float64) { c.expected[pixel] += atoms * share })
}

// AddAtoms adds a cloud of exactly that many atoms. Only their places are left to chance.
func (c *Camera) AddAtoms(atoms, x, y, width float64) {
	surplus := 0.0
	c.spread(x, y, width, func(pixel int, share float64) {
		noise := math.Sqrt(atoms*share) * c.rng.NormFloat64()
		c.placed[pixel] += noise
		surplus += noise
	})
	c.spread(x, y, width, func(pixel int, share float64) { c.placed[pixel] += (atoms - surplus) * share })
}

func (c *Camera) spread(x, y, width float64, visit func(pixel int, share float64)) {
	left, right := profile(c.alongX, x, width)
	top, bottom := profile(c.alongY, y, width)
	for row := top; row < bottom; row++ {
		for col := left; col < right; col++ {
			visit(row*c.Cols+col, c.alongY[row]*c.alongX[col])
		}
	}
}

// profile integrates a unit Gaussian over each pixel in [from, to), outside which it is negligible.
func profile(dst []float64, centre, width float64) (from, to int) {
	centre += 0.5 // from the edge of the first pixel
	from, to = max(int(centre-6*width), 0), min(int(centre+6*width)+1, len(dst))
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
func (c *Camera) interfere() {
	clear(c.fringe)
	sines, cosines := c.alongX, c.spareX
	for _, wave := range fringeWaves {
		scale := c.Fringes / math.Sqrt(float64(len(fringeWaves)))
		a, b := scale*c.rng.NormFloat64(), scale*c.rng.NormFloat64()
		for col := range sines {
			sines[col], cosines[col] = math.Sincos(2 * math.Pi / float64(c.Cols) * wave[0] * float64(col))
		}
		for row := range c.Rows {
			sin, cos := math.Sincos(2 * math.Pi / float64(c.Rows) * wave[1] * float64(row))
			even, odd := a*cos+b*sin, b*cos-a*sin
			for col := range sines {
				c.fringe[row*c.Cols+col] += even*cosines[col] + odd*sines[col]
			}
		}
	}
}

// Photograph fills dst with a shot's frames. Atoms and photons have their shot noise in the Gaussian limit.
func (c *Camera) Photograph(dst []float32) {
	c.interfere()
	unabsorbed := math.Exp(-c.Saturation)
	count := func(photons float64) float64 {
		return darkLevel + photons + math.Sqrt(photons+readNoise*readNoise)*c.rng.NormFloat64()
	}
	pixels := len(c.expected)
	for i, expected := range c.expected {
		density := (c.placed[i] + expected + math.Sqrt(expected)*c.rng.NormFloat64()) * c.Absorption
		transmitted := (unabsorbed + (1-unabsorbed)*math.Exp(-density)) * max(1+c.fringe[i], 0)
		atoms, light, dark := count(c.Photons*transmitted), count(c.Photons), count(0)
		if c.RawFrames {
			dst[i], dst[pixels+i], dst[2*pixels+i] = float32(atoms), float32(light), float32(dark)
		} else {
			dst[i] = float32(math.Log(max(light-dark, 1) / max(atoms-dark, 1)))
		}
	}
	clear(c.expected)
	clear(c.placed)
}
