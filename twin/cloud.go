package twin

import (
	"cmp"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/internal/robust"
)

// A point is in resampled pixels: X along the columns, Y along the rows.
type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

func (p point) along(direction point) float64 { return p.X*direction.X + p.Y*direction.Y }

// A cloud is what the conventional detectors know of the force-free image.
type cloud struct {
	Background float64 `json:"background"`
	// Height is that of the tallest peak. It is negative where atoms darken the image.
	Height float64 `json:"height"`
	Width  float64 `json:"width"` // of a typical feature, in pixels
	Floor  float64 `json:"floor"` // com_smoothed ignores what is below this share of the height
	Peaks  []peak  `json:"peaks"`
}

type peak struct {
	point
	Weight float64 `json:"weight"`
}

func fitCloud(mean, scatter []float32) cloud {
	c, w := cloud{Background: robust.Median(mean), Height: 1}, newWorkspace()
	c.Height = float64(slices.MaxFunc(mean, func(a, b float32) int {
		return cmp.Compare(math.Abs(float64(a)-c.Background), math.Abs(float64(b)-c.Background))
	})) - c.Background
	c.Height = cmp.Or(c.Height, 1)
	// A median of three pixels along each axis drops hot pixels, which would pass for the tallest peak.
	c.density(w.second, mean)
	despeckle(w.second, 1, w.spare)
	despeckle(w.second, side, w.spare)
	top := float64(slices.Max(w.second))
	if bottom := float64(slices.Min(w.second)); -bottom > top {
		top = bottom
	}
	top = cmp.Or(top, 1)
	c.Height *= top
	scale(w.second, 1/top)

	// A Gaussian's variance is ∫n² / ∫|∇n|². The blur, which keeps noise out of the gradient, adds its own.
	blur(w.second, 1, w.spare)
	var gradient float64
	for i, x := range w.second[:pixels-side] {
		dx, dy := float64(w.second[i+1]-x), float64(w.second[i+side]-x)
		gradient += dx*dx + dy*dy
	}
	c.Width = math.Sqrt(min(max(dot(w.second, w.second)/cmp.Or(gradient, 1)-1, 0.5), 16))
	c.Floor = min(3*robust.Median(scatter)/math.Abs(c.Height), 0.25)

	c.Peaks = findPeaks(w.second)
	c.density(w.image, mean)
	for i := range c.Peaks {
		c.Peaks[i].point = c.track(w.image, c.Peaks[i].point)
	}
	return c
}

func despeckle(image []float32, stride int, spare []float32) {
	copy(spare, image)
	for i := stride; i < pixels-stride; i++ {
		a, b, c := spare[i-stride], spare[i], spare[i+stride]
		image[i] = max(min(a, b), min(max(a, b), c))
	}
}

// findPeaks returns the local maxima of a density, weighted by their heights. Where there are several, it
// leaves out the tallest: the central peak suffers most from interactions and saturation.
func findPeaks(density []float32) (peaks []peak) {
	const most, least = 19, 0.08
	top := slices.Max(density)
	for i := side; i < pixels-side; i++ {
		x, height := i%side, density[i]
		if x == 0 || x == side-1 || height <= least*top {
			continue
		}
		if height > max(slices.Max(density[i-side-1:][:3]), density[i-1]) &&
			height >= max(slices.Max(density[i+side-1:][:3]), density[i+1]) {
			peaks = append(peaks, peak{point{float64(x), float64(i / side)}, float64(height)})
		}
	}
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(b.Weight, a.Weight) })
	if len(peaks) > 2 {
		peaks = peaks[1:min(len(peaks), most)]
	}
	return peaks
}

// density writes a shot in units of the tallest peak, above the background.
func (c *cloud) density(dst, shot []float32) {
	background, unit := float32(c.Background), float32(1/c.Height)
	for i, x := range shot {
		dst[i] = (x - background) * unit
	}
}

// centreOfMass is measured from the middle of the image. An image with no mass has it there.
func centreOfMass(density []float32) point {
	var mass, x, y float64
	for r := range side {
		var inRow float64
		for col, n := range density[r*side:][:side] {
			inRow += float64(n)
			x += float64(n) * float64(col)
		}
		mass, y = mass+inRow, y+inRow*float64(r)
	}
	if mass == 0 {
		return point{}
	}
	return point{x/mass - (side-1)/2.0, y/mass - (side-1)/2.0}
}

// smoothedCentre cuts off the noise after the blur, since a blur alone leaves the centre of mass where it is.
func (c *cloud) smoothedCentre(density []float32, w workspace) point {
	copy(w.second, density)
	blur(w.second, c.Width/2, w.spare)
	for i, n := range w.second {
		w.second[i] = max(n-float32(c.Floor), 0)
	}
	return centreOfMass(w.second)
}

// peakShift is the mean displacement of the Bragg peaks from where they rest.
func (c *cloud) peakShift(density []float32) (shift point) {
	var total float64
	for _, p := range c.Peaks {
		at := c.track(density, p.point)
		shift, total = point{shift.X + p.Weight*(at.X-p.X), shift.Y + p.Weight*(at.Y-p.Y)}, total+p.Weight
	}
	total = cmp.Or(total, 1)
	return point{shift.X / total, shift.Y / total}
}

// track moves a Gaussian window until it is centred on the peak inside it.
func (c *cloud) track(density []float32, at point) point {
	var weights [2][side]float64
	window := func(weights *[side]float64, centre float64) (from, to int) {
		from, to = max(int(centre-4*c.Width), 0), min(int(centre+4*c.Width)+2, side)
		for i := from; i < to; i++ {
			d := (float64(i) - centre) / c.Width
			weights[i] = math.Exp(-d * d / 2)
		}
		return from, to
	}
	for range 5 {
		left, right := window(&weights[0], at.X)
		top, bottom := window(&weights[1], at.Y)
		var mass, x, y float64
		for r := top; r < bottom; r++ {
			var inRow, moment float64
			for col := left; col < right; col++ {
				n := weights[0][col] * float64(density[r*side+col])
				inRow, moment = inRow+n, moment+n*(float64(col)-at.X)
			}
			mass, x, y = mass+weights[1][r]*inRow, x+weights[1][r]*moment, y+weights[1][r]*inRow*(float64(r)-at.Y)
		}
		if mass <= 0 {
			break
		}
		// Under a window as wide as the peak, the centroid shows half of the offset.
		step := func(moment float64) float64 { return min(max(1.8*moment/mass, -c.Width), c.Width) }
		at = point{at.X + step(x), at.Y + step(y)}
	}
	return at
}
