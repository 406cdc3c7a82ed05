package count

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/robust"
)

// The terms of a cell's variance in optical density. The camera's go as 1, 1/T and 1/T²: the light frame's noise,
// the photons behind the cloud, and the read noise.
const (
	cameraTerms = 3
	atomTerm    = cameraTerms // its coefficient is the optical density that one atom gives to a pixel
	thermalTerm = atomTerm + 1
	noiseTerms  = thermalTerm + 1

	tileSide = 12 // in cells
)

// noise is the variance of each cell, taken alone.
type noise struct {
	terms [noiseTerms]float64
	tile  []int     // of each cell
	gains []float64 // of the camera's terms in each tile, as the probe is not evenly bright
	floor float64   // of the variance, for images that have no noise
	slack float64   // the share of the density by which a model that is still being learned may be wrong
}

func newNoise(g *grid, sample [][]float32, height float64) noise {
	var scatters []float64
	for _, data := range sample {
		scatters = append(scatters, g.scatter(data)/max(background(data), 1e-9))
	}
	across := g.cols/tileSide + 1
	n := noise{floor: 1e-8 * height * height, gains: slices.Repeat([]float64{1}, across*(g.rows/tileSide+1))}
	half := max(math.Pow(robust.Median(scatters), 2), n.floor) / 2
	n.terms = [noiseTerms]float64{half, half}
	for _, c := range g.cells {
		n.tile = append(n.tile, c.row/tileSide*across+c.col/tileSide)
	}
	return n
}

// empty is the variance of a cell without atoms.
func (n *noise) empty(cell int) float64 {
	return n.gains[n.tile[cell]]*(n.terms[0]+n.terms[1]+n.terms[2]) + n.floor
}

func (n *noise) camera(cell int, s *cellState) float64 {
	dark := 1 / s.passed
	return n.gains[n.tile[cell]]*(n.terms[0]+dark*(n.terms[1]+dark*n.terms[2])) + n.floor
}

func (n *noise) variance(cell int, s *cellState) float64 {
	doubt := n.slack * s.gain * s.density
	return n.camera(cell, s) + n.terms[atomTerm]*s.grain + n.terms[thermalTerm]*s.thermalGrain + doubt*doubt
}

// noiseSums are those of a weighted regression of squared residuals, on the terms and on each tile's gain.
type noiseSums struct {
	products      [noiseTerms * noiseTerms]float64
	squares       [noiseTerms]float64
	ratios, quads []float64 // by tile
}

func (n *noise) newSums() *noiseSums {
	return &noiseSums{ratios: make([]float64, len(n.gains)), quads: make([]float64, len(n.gains))}
}

func (s *noiseSums) add(other *noiseSums) {
	floats.Add(s.products[:], other.products[:])
	floats.Add(s.squares[:], other.squares[:])
	floats.Add(s.ratios, other.ratios)
	floats.Add(s.quads, other.quads)
}

// sumNoise takes the differences within each quad of the residual, which a smooth misfit leaves alone.
func (f *fitter) sumNoise() *noiseSums {
	sums := f.noise.newSums()
quads:
	for _, q := range f.quads {
		var terms [noiseTerms]float64
		var difference, variance, camera float64
		first := int(q[0])
		tile := f.noise.tile[first]
		for corner, sign := range [4]float64{0.5, -0.5, -0.5, 0.5} {
			cell := int(q[corner])
			s := &f.state[cell]
			if s.weight == 0 {
				continue quads
			}
			difference += sign * f.residual.values[cell] / s.weight
			variance, camera = variance+0.25/(s.weight*s.weight), camera+f.noise.camera(cell, s)/4
			gain := f.noise.gains[tile] / 4
			floats.Add(terms[:], []float64{
				gain, gain / s.passed, gain / (s.passed * s.passed), s.grain / 4, s.thermalGrain / 4,
			})
		}
		square := min(difference*difference, 25*variance) // a cosmic ray is no noise
		weight := 1 / (2 * variance * variance)
		for i, term := range terms {
			sums.squares[i] += weight * term * square
			for j, other := range terms {
				sums.products[i*noiseTerms+j] += weight * term * other
			}
		}
		bare := math.Pow(min(f.noise.empty(first)/variance, 1), 4)
		sums.ratios[tile] += bare * (square - variance + camera) / camera
		sums.quads[tile] += bare
	}
	return sums
}

// update fits the terms, none of which is negative. Where the shots say little, the noise is that of photons, and of
// atoms that each give a pixel the density perAtom.
func (n *noise) update(sums *noiseSums, perAtom float64) {
	empty := n.terms[0] + n.terms[1] + n.terms[2] + n.floor
	priors := [noiseTerms]float64{empty / 2, empty / 2, 0, perAtom, perAtom}
	deviations := [noiseTerms]float64{empty, empty, empty, perAtom, perAtom}
	for range 10_000 { // of coordinate descent
		for i, deviation := range deviations {
			row, prior := sums.products[i*noiseTerms:][:noiseTerms], 1/(deviation*deviation)
			slope := sums.squares[i] - floats.Dot(row, n.terms[:]) + prior*(priors[i]-n.terms[i])
			n.terms[i] = max(n.terms[i]+slope/(row[i]+prior), 0)
		}
	}
	// The terms have taken up the change that all tiles have in common.
	common := max(floats.Sum(sums.ratios)/floats.Sum(sums.quads), 1e-3)
	const trust = 30 // quads that would have shown the usual gain
	for tile, ratio := range sums.ratios {
		if quads := sums.quads[tile]; quads > 0 {
			n.gains[tile] = max((n.gains[tile]*ratio/common+trust)/(quads+trust), 0.05)
		}
	}
}
