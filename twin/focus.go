package twin

import (
	"math"
	"slices"
)

// A focus weighs a residual toward what a force can do. A force changes the image where the atoms are, and on
// the scale of the cloud's features, whereas most of a residual's length is noise in single pixels.
// It is made from force-free shots alone. The zero value leaves a residual as it is.
type focus struct {
	Weights []float32 `json:"weights,omitempty"`
	Blur    float64   `json:"blur"`
}

// newFocus weighs each pixel by the root of the cloud's signal-to-noise ratio there.
func newFocus(c *cloud, t *linearTwin, blurWidths float64) focus {
	if blurWidths == 0 {
		return focus{}
	}
	w := newWorkspace()
	c.density(w.image, t.Mean)
	despeckle(w.image, 1, w.spare)
	despeckle(w.image, side, w.spare)
	for i, n := range w.image {
		w.image[i] = float32(math.Abs(float64(n) * c.Height / float64(t.Noise[i])))
	}
	blur(w.image, c.Width, w.spare)
	top := max(slices.Max(w.image), 1e-20)
	for i, ratio := range w.image {
		w.image[i] = float32(math.Sqrt(float64(ratio/top) + 0.01))
	}
	return focus{w.image, blurWidths * c.Width}
}

func (f focus) apply(residual, spare []float32) {
	multiply(residual, f.Weights)
	blur(residual, f.Blur, spare)
}

func (f focus) applyTransposed(image, spare []float32) {
	blur(image, f.Blur, spare)
	multiply(image, f.Weights)
}

// length is that of the focused residual, which it leaves in place.
func (f focus) length(residual, spare []float32) float64 {
	f.apply(residual, spare)
	return norm(residual)
}
