package shots

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/internal/parallel"
	"github.com/gyrogym/gyrogym/report"
)

// An Image is the region of one shot, at full resolution and row by row.
type Image struct {
	Region
	Values []float64 // the optical density, or with Light, the atoms frame less the dark one
	Light  []float64 // the light frame less the dark one, or nil
}

// develop replaces the values of raw frames by the optical density.
func (m Image) develop() {
	// Noise leaves some counts at or below zero. The floor caps the density near 7, and gives 0 where no light falls.
	floor := 1e-3 * floats.Sum(m.Light) / float64(len(m.Values))
	for i, probe := range m.Light {
		m.Values[i] = math.Log(max(probe, floor) / max(m.Values[i], floor))
	}
}

// resampling returns the reducer of [Load], for shots of one size: their optical density, averaged onto Side × Side.
func resampling() Reducer {
	resamplers := make([]*resampler, parallel.Workers())
	return func(worker int, m Image) ([]float32, error) {
		if resamplers[worker] == nil {
			resamplers[worker] = &resampler{across: overlaps(m.Width), down: overlaps(m.Height)}
		}
		m.develop()
		return resamplers[worker].resample(m), nil
	}
}

// A resampler holds one core's buffers.
type resampler struct {
	across, down []overlap
	squeeze      [Side]float64
	sum          [Pixels]float64
}

// An overlap is the share that a raw row or column has in a resampled one.
type overlap struct {
	from, to int
	weight   float64
}

// overlaps averages n cells onto Side by area, which keeps the mean.
func overlaps(n int) (list []overlap) {
	for from := range n {
		for to := from * Side / n; to*n < (from+1)*Side; to++ {
			shared := min((from+1)*Side, (to+1)*n) - max(from*Side, to*n)
			list = append(list, overlap{from, to, float64(shared) / float64(n)})
		}
	}
	return list
}

func (r *resampler) resample(m Image) []float32 {
	clear(r.sum[:])
	for i, down := range r.down {
		if i == 0 || down.from != r.down[i-1].from {
			clear(r.squeeze[:])
			row := m.Values[down.from*m.Width:]
			for _, across := range r.across {
				r.squeeze[across.to] += across.weight * row[across.from]
			}
		}
		floats.AddScaled(r.sum[down.to*Side:][:Side], down.weight, r.squeeze[:])
	}
	shot := make([]float32, Pixels)
	for i, x := range r.sum {
		shot[i] = float32(x)
	}
	return shot
}

// A Mean gathers the mean of images of one size. It is safe for concurrent use.
type Mean struct {
	lock  sync.Mutex
	sum   Image
	count int
}

// Add includes an image.
func (m *Mean) Add(image Image) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.count == 0 {
		m.sum = Image{image.Region, make([]float64, len(image.Values)), make([]float64, len(image.Light))}
	}
	floats.Add(m.sum.Values, image.Values)
	floats.Add(m.sum.Light, image.Light)
	m.count++
}

// Density returns the mean optical density. For raw frames, it is that of their means.
func (m *Mean) Density() Image {
	mean := Image{m.sum.Region, make([]float64, len(m.sum.Values)), m.sum.Light}
	copy(mean.Values, m.sum.Values)
	if len(mean.Light) == 0 {
		floats.Scale(1/float64(m.count), mean.Values)
	}
	mean.develop()
	mean.Light = nil
	return mean
}

// Plot draws the values against the frame's columns and rows, which count upward.
func (m Image) Plot(title string) report.Plot {
	heat := &report.Heat{
		Label: "optical density", Rows: m.Height, Cols: m.Width, Values: m.Values,
		X0: float64(m.X), X1: float64(m.X + m.Width - 1), Y0: float64(m.Y), Y1: float64(m.Y + m.Height - 1),
	}
	x, y := heat.EqualAxes("column", "row")
	return report.Plot{Title: title, X: x, Y: y, Heat: heat}
}
