package count

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/robust"
	"github.com/gyrogym/gyrogym/twin/shots"
)

// A layout is a first idea of the orders, which is good enough to choose a grid and start a fit.
type layout struct {
	axis
	region         shots.Region
	widthU, widthV float64 // RMS, in pixels
	height         float64 // of a shot's tallest order
}

// grid has cells that are small against an order, on a band with room for the background and for blank apertures.
func (l layout) grid() *grid {
	const enough = 4000 // cells, beyond which they are made as large as an order allows
	width, halfWidth := min(l.widthU, l.widthV), max(9.5*l.widthV, l.spacing()/2)
	area := 2 * halfWidth * l.spacing() * float64(len(l.orders(l.region, 0)))
	side := int(max(math.Round(0.7*width), min(math.Ceil(math.Sqrt(area/enough)), 1.25*width)))
	return newGrid(l.axis, l.region, max(min(side, l.region.Width/8, l.region.Height/8), 1), halfWidth)
}

const advice = "check the centres (a column and a row, from 0) and the order of any raw frames, " +
	"in the picture that 'gyrogym twin inspect --picture' draws"

// locate looks for the orders in a few shots, near where the user has put them.
func locate(ctx context.Context, source Source, guess axis) (layout, error) {
	side := int(math.Round(guess.spacing() / 24))
	l, err := locateInCells(ctx, source, guess, side)
	// Coarse cells blur a narrow order into its halo.
	if err == nil && side > 1 && min(l.widthU, l.widthV) < 3*float64(side) {
		return locateInCells(ctx, source, guess, (side+2)/3)
	}
	return l, err
}

func locateInCells(ctx context.Context, source Source, guess axis, side int) (layout, error) {
	const few = 24
	var g *grid
	var once sync.Once
	set, err := source(ctx, few, func(_ int, m shots.Image) ([]float32, error) {
		once.Do(func() {
			g = newGrid(guess, m.Region, max(min(side, m.Width/8, m.Height/8), 1), 3*guess.spacing())
		})
		if len(g.quads) == 0 {
			return nil, nil
		}
		return g.density(m), nil
	})
	if err != nil {
		return layout{}, err
	}
	if r := g.region; margin(r, guess.zero) < 0 || len(g.quads) == 0 {
		return layout{}, input.Errorf("order 0 must lie in the picture, which has the columns %d to %d and the rows "+
			"%d to %d of the whole frame", r.X, r.X+r.Width-1, r.Y, r.Y+r.Height-1)
	}
	var heights, widthsU, widthsV []float64
	for _, shot := range set.Shots {
		height, widthU, widthV := g.tallestPeak(shot)
		heights, widthsU, widthsV = append(heights, height), append(widthsU, widthU), append(widthsV, widthV)
	}
	l := layout{region: g.region, height: robust.Median(heights)}
	l.widthU, l.widthV = robust.Median(widthsU), robust.Median(widthsV)
	mean := make([]float32, len(g.cells))
	for i, shot := range set.Shots {
		for j := 0; j < len(shot) && heights[i] <= 4*l.height; j++ { // a spoilt shot must not drown the others
			mean[j] += shot[j] / float32(len(set.Shots))
		}
	}
	refined, found := g.followPeaks(mean, l.height)
	if !found {
		return l, input.Errorf("the shots show no atoms near the orders: %s", advice)
	}
	l.axis = refined
	return l, nil
}

// smoothed returns the mean of the cells around one.
func (g *grid) smoothed(cells []float32, row, col int) float64 {
	var sum, n float64
	for i := range 9 {
		if at := g.at(row+i/3-1, col+i%3-1); at >= 0 {
			sum, n = sum+float64(cells[at]), n+1
		}
	}
	return sum / n
}

// tallestPeak measures that near the axis, taking it for a Gaussian.
func (g *grid) tallestPeak(density []float32) (height, widthU, widthV float64) {
	base, top := background(density), complex128(0)
	for _, c := range g.cells {
		if math.Abs(c.v) < g.spacing()/2 {
			if h := g.smoothed(density, c.row, c.col) - base; h > height {
				height, top = h, complex(c.u, c.v)
			}
		}
	}
	// A thermal cloud widens a peak's foot, and saturation its top. The top counts only if it stands out of the noise.
	levels := []float64{0.5}
	if height > 8*g.scatter(density) {
		levels = append(levels, 0.8)
	}
	width := func(direction complex128, limit float64) float64 {
		for _, level := range levels {
			fall := func(direction complex128) (distance float64) {
				for ; distance < 2*limit; distance += float64(g.side) / 4 {
					row, col := g.nearest(g.toFrame(top + direction*complex(distance, 0)))
					if !(g.smoothed(density, row, col)-base > level*height) {
						break
					}
				}
				return distance
			}
			limit = min(limit, (fall(direction)+fall(-direction))/2/math.Sqrt(-2*math.Log(level)))
		}
		return max(limit, 0.6)
	}
	return height, width(1, g.spacing()/3), width(1i, 2*g.spacing())
}

// followPeaks goes outward from order 0, and lays the axis through the peaks that it has found so far.
func (g *grid) followPeaks(density []float32, height float64) (a axis, found bool) {
	const userWeight = 0.04
	orders, weights := []float64{0, 1}, []float64{userWeight, userWeight}
	xs, ys := []float64{real(g.centre(0)), real(g.centre(1))}, []float64{imag(g.centre(0)), imag(g.centre(1))}
	outward := g.orders(g.region, -g.spacing())
	slices.SortStableFunc(outward, func(a, b int) int { return cmp.Compare(a*a, b*b) })
	filter := newPeakFilter(g.spacing() / float64(g.side))
	least := max(height/50, 4*g.scatter(density)*filter.norm())
	a = g.axis
	for _, order := range outward {
		if peak, ok := g.peakNear(density, a.centre(order), filter, least); ok {
			orders, weights = append(orders, float64(order)), append(weights, 1)
			xs, ys = append(xs, real(peak)), append(ys, imag(peak))
			x, dx := stat.LinearRegression(orders, xs, weights, false)
			y, dy := stat.LinearRegression(orders, ys, weights, false)
			a, found = axis{complex(x, y), complex(dx, dy)}, true
		}
	}
	return a, found
}

// A peakFilter is a difference of Gaussians, which parts orders from each other and from a thermal cloud.
type peakFilter []tap

type tap struct {
	row, col     int
	narrow, wide float64
}

func newPeakFilter(spacing float64) (f peakFilter) {
	narrow := max(spacing/12, 0.5)
	wide := 2.5 * narrow
	reach := int(2 * wide)
	for row := -reach; row <= reach; row++ {
		for col := -reach; col <= reach; col++ {
			half := float64(row*row+col*col) / 2
			f = append(f, tap{row, col, math.Exp(-half / (narrow * narrow)), math.Exp(-half / (wide * wide))})
		}
	}
	return f
}

// norm is, at most, the filtered noise for a noise of 1.
func (f peakFilter) norm() float64 {
	var sum, squares float64
	for _, t := range f {
		sum, squares = sum+t.narrow, squares+t.narrow*t.narrow
	}
	return math.Sqrt(squares) / sum
}

func (g *grid) filtered(cells []float32, f peakFilter, row, col int) float64 {
	var narrow, wide, narrowWeight, wideWeight float64
	for _, t := range f {
		if at := g.at(row+t.row, col+t.col); at >= 0 {
			narrow, narrowWeight = narrow+t.narrow*float64(cells[at]), narrowWeight+t.narrow
			wide, wideWeight = wide+t.wide*float64(cells[at]), wideWeight+t.wide
		}
	}
	return narrow/narrowWeight - wide/wideWeight
}

// peakNear returns the highest place near a guess, unless that is too low, or only the flank of something else.
func (g *grid) peakNear(density []float32, guess complex128, f peakFilter, least float64) (peak complex128, ok bool) {
	radius, near := 0.45*g.spacing(), g.fromFrame(guess)
	from, to := g.span(real(near), radius)
	for _, c := range g.cells[from:to] {
		z := complex(c.u, c.v)
		if distance := cmplx.Abs(z - near); distance <= radius {
			if h := g.filtered(density, f, c.row, c.col); h > least {
				least, peak = h, g.toFrame(z)
				ok = distance < radius-float64(g.side) && margin(g.region, peak) > float64(g.side)
			}
		}
	}
	return peak, ok
}
