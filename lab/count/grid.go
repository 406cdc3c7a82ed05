package count

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/robust"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// An axis is the line of the orders. A place in the frame is column + i·row. On the axis it is u + i·v, in pixels
// from order 0, with u toward order +1.
type axis struct{ zero, step complex128 }

func (a axis) spacing() float64                  { return cmplx.Abs(a.step) }
func (a axis) direction() complex128             { return a.step / complex(a.spacing(), 0) }
func (a axis) centre(order int) complex128       { return a.zero + complex(float64(order), 0)*a.step }
func (a axis) fromFrame(z complex128) complex128 { return (z - a.zero) / a.direction() }
func (a axis) toFrame(z complex128) complex128   { return a.zero + z*a.direction() }

// margin is how far a place lies inside the region. It is negative outside.
func margin(r shots.Region, z complex128) float64 {
	x, y := real(z)-float64(r.X)+0.5, imag(z)-float64(r.Y)+0.5
	return min(x, y, float64(r.Width)-x, float64(r.Height)-y)
}

// orders lists those that lie at least that far inside the region.
func (a axis) orders(r shots.Region, inside float64) (orders []int) {
	for order := -maxOrder; order <= maxOrder; order++ {
		if margin(r, a.centre(order)) >= inside {
			orders = append(orders, order)
		}
	}
	return orders
}

// A grid sums the pixels of a band along the axis into square cells.
type grid struct {
	axis
	region     shots.Region
	side       int     // of a cell, in pixels
	rows, cols int     // of cells, in the whole region
	index      []int32 // into cells, for each of those; -1 outside the band
	cells      []cell  // by rising u
	quads      [][4]int32
	low, high  complex128 // the least and the greatest u and v
}

type cell struct {
	u, v     float64
	row, col int
}

func newGrid(a axis, r shots.Region, side int, halfWidth float64) *grid {
	g := &grid{axis: a, region: r, side: side, rows: r.Height / side, cols: r.Width / side}
	corner, turn := g.corner()-a.zero, cmplx.Conj(a.direction())
	var lowest, highest float64
	for row := range g.rows {
		for col := range g.cols {
			z := (corner + complex(float64(col*side), float64(row*side))) * turn
			if math.Abs(imag(z)) <= halfWidth && math.Abs(real(z)) <= (maxOrder+0.5)*a.spacing() {
				g.cells = append(g.cells, cell{real(z), imag(z), row, col})
				lowest, highest = min(lowest, imag(z)), max(highest, imag(z))
			}
		}
	}
	slices.SortStableFunc(g.cells, func(a, b cell) int { return cmp.Compare(a.u, b.u) })
	g.index = slices.Repeat([]int32{-1}, g.rows*g.cols)
	for i, c := range g.cells {
		g.index[c.row*g.cols+c.col] = int32(i)
		g.low, g.high = complex(g.cells[0].u, lowest), complex(c.u, highest)
	}
	for row := 0; row+1 < g.rows; row += 2 {
		for col := 0; col+1 < g.cols; col += 2 {
			quad := [4]int32{g.at(row, col), g.at(row, col+1), g.at(row+1, col), g.at(row+1, col+1)}
			if !slices.Contains(quad[:], -1) {
				g.quads = append(g.quads, quad)
			}
		}
	}
	return g
}

// corner is the centre of the region's first cell, in the frame.
func (g *grid) corner() complex128 {
	half := float64(g.side-1) / 2
	return complex(float64(g.region.X)+half, float64(g.region.Y)+half)
}

func (g *grid) at(row, col int) int32 {
	if row < 0 || row >= g.rows || col < 0 || col >= g.cols {
		return -1
	}
	return g.index[row*g.cols+col]
}

// nearest returns the row and column of the cell at a place in the frame.
func (g *grid) nearest(z complex128) (row, col int) {
	z = (z - g.corner()) / complex(float64(g.side), 0)
	return int(math.Round(imag(z))), int(math.Round(real(z)))
}

// span returns the cells that lie within reach of u.
func (g *grid) span(u, reach float64) (from, to int) {
	first := func(u float64) int { return sort.Search(len(g.cells), func(i int) bool { return g.cells[i].u >= u }) }
	return first(u - reach), first(u + reach)
}

// sums returns, for each cell, the sum of f over its pixels.
func (g *grid) sums(pixels []float64, f func(row []float64) float64) []float32 {
	sums := make([]float32, len(g.cells))
	for at, i := range g.index {
		if i >= 0 {
			corner, sum := (at/g.cols*g.region.Width+at%g.cols)*g.side, 0.0
			for y := range g.side {
				sum += f(pixels[corner+y*g.region.Width:][:g.side])
			}
			sums[i] = float32(sum)
		}
	}
	return sums
}

// missing stands for the transmission of a cell that has no light, or a clipped pixel.
const missing = -1

// transmission returns the share of the light that passes each cell. Unlike its logarithm, it is not biased by noise.
// The scale turns an image's values into optical density.
func (g *grid) transmission(m shots.Image, scale float64) []float32 {
	if m.Light != nil {
		passed, sent := g.sums(m.Values, floats.Sum), g.sums(m.Light, floats.Sum)
		dim := max(slices.Max(sent)/100, 0)
		for i := range passed {
			passed[i] /= sent[i]
			if sent[i] <= dim {
				passed[i] = missing
			}
		}
		return passed
	}
	ceiling := clippedAt(m.Values)
	passed := g.sums(m.Values, func(row []float64) (sum float64) {
		for _, density := range row {
			if density == ceiling {
				return math.Inf(-1)
			}
			sum += math.Exp(min(-scale*density, 20))
		}
		return sum
	})
	for i := range passed {
		passed[i] = max(passed[i]/float32(g.side*g.side), missing)
	}
	return passed
}

// clippedAt returns the greatest value if several pixels have it, and otherwise NaN.
func clippedAt(values []float64) float64 {
	top, times := 0.0, 0
	for _, x := range values {
		if x > top {
			top, times = x, 1
		} else if x == top {
			times++
		}
	}
	if times < 5 || top == 0 { // a symmetric peak without noise has four
		return math.NaN()
	}
	return top
}

// density returns each cell's rough optical density, or the mean of its values in any other unit.
func (g *grid) density(m shots.Image) []float32 {
	if m.Light == nil {
		sums := g.sums(m.Values, floats.Sum)
		for i := range sums {
			sums[i] /= float32(g.side * g.side)
		}
		return sums
	}
	cells := g.transmission(m, 1)
	for i, t := range cells {
		cells[i] = 0
		if t != missing {
			cells[i] = float32(roughDensity(float64(t)))
		}
	}
	return cells
}

func roughDensity(transmission float64) float64 { return -math.Log(max(transmission, 0.02)) }

// background returns the median of some cells from all over the band.
func background(cells []float32) float64 { return robust.Median(shots.Spread(cells, 301)) }

// scatter returns the noise of a cell, from the differences within quads, which smooth features leave alone.
func (g *grid) scatter(cells []float32) float64 {
	var differences []float64
	for _, q := range shots.Spread(g.quads, 1001) {
		differences = append(differences, math.Abs(float64(cells[q[0]]-cells[q[1]]-cells[q[2]]+cells[q[3]]))/2)
	}
	return robust.Median(differences) / 0.6745
}
