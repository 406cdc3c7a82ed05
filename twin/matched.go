package twin

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"
)

// A filter reads the force from a shot in noise units.
type filter struct {
	Template []float32 `json:"template"`
	Zero     float64   `json:"zero"` // its output without a force
	Newtons  float64   `json:"newtons"`
}

func (f *filter) force(image []float32) float64 { return (dot(image, f.Template) - f.Zero) * f.Newtons }

// A match is a filter with how well it sees the calibration force.
type match struct {
	filter
	shift float64 // in standard deviations of one shot
	doubt float64 // the standard error of the shift
}

// bestMatch tries templates from raw to smooth, since a few shots under a weak force give a noisy one.
func (m *Model) bestMatch(ctx context.Context, pushed [][]float32, mean []float32, force float64) match {
	best := m.match(ctx, pushed, mean, force, focus{})
	weights := newFocus(&m.Cloud, m.Linear, 1).Weights
	for _, widths := range []float64{0.2, 0.35, 0.6} {
		for _, f := range []focus{{nil, widths * m.Cloud.Width}, {weights, widths * m.Cloud.Width}} {
			if next := m.match(ctx, pushed, mean, force, f); next.shift > best.shift {
				best = next
			}
		}
	}
	return best
}

// match makes the template C⁻¹·Δ, where Δ is the mean pushed shot and C is the linear twin's covariance.
// The part of Δ that the twin cannot reproduce is first smoothed by the focus.
func (m *Model) match(ctx context.Context, pushed [][]float32, mean []float32, force float64, f focus) match {
	t, w := m.Linear, newWorkspace()
	// whiten applies a root W of the smoothed C⁻¹ in place, and returns ‖W·x‖².
	whiten := func(dst, shot, spare []float32) (amounts [maxComponents]float64, square float64) {
		amounts = t.residual(dst, shot)
		square = math.Pow(f.length(dst, spare), 2)
		for k, variance := range t.Variances {
			square += amounts[k] * amounts[k] / variance
		}
		return amounts, square
	}
	template := make([]float32, pixels)
	amounts, output := whiten(template, mean, w.spare)
	f.applyTransposed(template, w.spare)
	t.project(template)
	for k, component := range t.Components {
		addScaled(template, amounts[k]/t.Variances[k], component)
	}

	outputs, squares := make([]float64, len(pushed)), make([]float64, len(pushed))
	m.each(ctx, len(pushed), func(w workspace, i int) {
		_, squares[i] = whiten(w.image, pushed[i], w.spare)
		t.standardize(w.image, pushed[i])
		outputs[i] = dot(w.image, template)
	})
	// Δ holds the noise of both means, and each matches itself: that of the pushed shots inflates their own
	// output, and that of the training shots offsets every output. Both follow from one shot's noise power.
	n, trained := float64(len(pushed)), float64(t.Shots)
	power := (stat.Mean(squares, nil) - output) * n / (n - 1)
	zero := power / trained
	response := output - zero - power/n
	return match{
		filter{template, zero, force / response}, response / stat.StdDev(outputs, nil), math.Sqrt(1/n + 1/trained),
	}
}
