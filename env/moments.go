package env

import (
	"fmt"
	"math"
	"slices"
)

// Moments are the running mean and variance of each coordinate of a stream of vectors. They are plain data,
// so gob or JSON can store them.
type Moments struct {
	Count          float64
	Mean, Variance []float64
}

const (
	// clip bounds a normalised value, so that a coordinate's first excursion does not swamp a network.
	clip = 10
	// varianceFloor keeps a constant coordinate at zero.
	varianceFloor = 1e-8
)

// NewMoments returns the moments of an empty stream, which normalise to no effect.
func NewMoments(dim int) *Moments {
	return &Moments{Mean: make([]float64, dim), Variance: slices.Repeat([]float64{1}, dim)}
}

// Add takes in one vector, or several rows of them, by Welford's update.
func (m *Moments) Add(rows []float32) {
	for dim := len(m.Mean); len(rows) > 0; rows = rows[dim:] {
		m.Count++
		share := 1 / m.Count
		mean, variance := m.Mean[:dim], m.Variance[:dim]
		for i, x := range rows[:dim] {
			delta := float64(x) - mean[i]
			mean[i] += share * delta
			variance[i] = (1 - share) * (variance[i] + share*delta*delta)
		}
	}
}

// Normalize writes (x − mean)/√(variance + 10⁻⁸), clipped to ±10, for each of the rows to dst, which may be rows.
// It rounds the moments to float32, so a policy can store them beside its weights and act exactly as before.
func (m *Moments) Normalize(dst, rows []float32) {
	dim := len(m.Mean)
	for i := range dim {
		mean, scale := float32(m.Mean[i]), m.scale(i)
		for j := i; j < len(rows); j += dim {
			dst[j] = clipped((rows[j] - mean) * scale)
		}
	}
}

// Scale divides x by the first coordinate's standard deviation and clips it to ±10. It keeps x's sign,
// as a reward must.
func (m *Moments) Scale(x float64) float64 { return float64(clipped(float32(x) * m.scale(0))) }

// Set copies other, which must have the same size.
func (m *Moments) Set(other *Moments) error {
	if other == nil || len(other.Mean) != len(m.Mean) || len(other.Variance) != len(m.Mean) {
		return fmt.Errorf("the saved statistics are not those of %d numbers", len(m.Mean))
	}
	m.Count = other.Count
	copy(m.Mean, other.Mean)
	copy(m.Variance, other.Variance)
	return nil
}

func (m *Moments) scale(i int) float32 {
	return 1 / float32(math.Sqrt(float64(float32(m.Variance[i])+varianceFloor)))
}

// clipped is several times as fast as min and max on floats.
func clipped(x float32) float32 {
	switch {
	case x > clip:
		return clip
	case x < -clip:
		return -clip
	}
	return x
}
