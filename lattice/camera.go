package lattice

import "github.com/gyrogym/gyrogym/internal/kernel"

// A quickCamera rates a packet's states as matrix products, on pixels as wide as the blur. That is within 1% of a
// [Detector], which is close enough to rate a state before the end.
type quickCamera struct {
	resolution float64
	moments    []float32 // of one block
	panels     []panel
	stride     int          // pixels from one order to the next
	image      [2][]float32 // P and ∂P/2, of all the pixels
}

// A panel is a run of the pixels of every order.
type panel struct {
	first, pixels int
	shares        [][]float32  // for each block, of each lane in each pixel; nil if it has none here
	sums          [2][]float32 // P and ∂P/2, order by order
}

func newQuickCamera(b *basis[float32], resolution float64) *quickCamera {
	const lanes = 16
	d := &Detector{footprints: make([]footprint, len(b.q))}
	d.setPixels(b.q[0], b.q[1]-b.q[0], resolution, 1)
	last := d.footprints[len(b.q)-1]
	pixels := (last.first + len(last.shares) + kernel.Pad - 1) / kernel.Pad * kernel.Pad
	c := &quickCamera{resolution: resolution, stride: d.stride}
	c.moments = kernel.Aligned[float32](b.blockSize() + kernel.Row[float32]())
	for first := 0; first < pixels; first += kernel.Panel {
		p := panel{first: first, pixels: min(kernel.Panel, pixels-first), shares: make([][]float32, b.blocks())}
		for k := range p.sums {
			p.sums[k] = kernel.Aligned[float32](b.orders() * p.pixels)
		}
		c.panels = append(c.panels, p)
	}
	for i, f := range d.footprints {
		for j, share := range f.shares {
			p := &c.panels[(f.first+j)/kernel.Panel]
			if p.shares[i/lanes] == nil {
				p.shares[i/lanes] = kernel.Aligned[float32](lanes * p.pixels)
			}
			p.shares[i/lanes][i%lanes*p.pixels+f.first+j-p.first] = float32(share)
		}
	}
	for k := range c.image {
		c.image[k] = make([]float32, (b.orders()-1)*c.stride+pixels)
	}
	return c
}

// CameraFisher is roughly the classical Fisher information of a packet's case behind a camera, by its first tangent.
func (s *Stepper) CameraFisher(st *State, caseIndex int, resolution float64) float64 {
	if s.camera == nil || s.camera.resolution != resolution {
		s.camera = newQuickCamera(s.basis, resolution)
	}
	s.camera.expose(s.basis, s.sheetsOf(st, caseIndex))
	return s.camera.fisher()
}

// expose sets the sums of the panels.
func (c *quickCamera) expose(b *basis[float32], sheet []float32) {
	const lanes = 16
	for _, p := range c.panels {
		clear(p.sums[population])
		clear(p.sums[halfSlope])
	}
	product := kernel.Product{Rows: b.orders(), Depth: lanes, AStride: kernel.Row[float32]()}
	for block := range b.blocks() {
		kernel.Moments(c.moments, sheet[block*b.blockSize():], b.lanes[block*lanes:][:lanes], 0)
		for i := range c.panels {
			p := &c.panels[i]
			if p.shares[block] == nil {
				continue
			}
			for strip, sums := range p.sums {
				product.Cols, product.C, product.B, product.A = p.pixels, sums, p.shares[block], c.moments[strip*lanes:]
				product.Run()
			}
		}
	}
}

// fisher lays the orders' images side by side, where they may overlap.
func (c *quickCamera) fisher() float64 {
	light, slopes := c.image[population], c.image[halfSlope]
	clear(light)
	clear(slopes)
	for _, p := range c.panels {
		for at, from := p.first, 0; from < len(p.sums[population]); at, from = at+c.stride, from+p.pixels {
			toLight, toSlopes := light[at:][:p.pixels], slopes[at:][:p.pixels]
			slope := p.sums[halfSlope][from:][:p.pixels]
			for i, x := range p.sums[population][from:][:p.pixels] {
				toLight[i] += x
				toSlopes[i] += slope[i]
			}
		}
	}
	const tiny = 1e-20 // keeps a dark pixel from dividing by zero
	var sum float32
	for i, slope := range slopes {
		sum += slope / (light[i] + tiny) * slope
	}
	return 4 * float64(sum)
}
