package twin

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/report"
)

func grid(label string, image []float32) report.Grid {
	values := make([]float64, pixels)
	for i, x := range image {
		values[i] = float64(x)
	}
	return report.Grid{Label: label, Rows: side, Cols: side, Values: values}
}

// images have the shape of the region that the shots were resampled from.
func (m *Model) images(title, caption string) report.Images {
	r := m.Preparation.Region
	return report.Images{Title: title, Caption: caption, Aspect: float64(r.Width) / float64(max(r.Height, 1))}
}

// gallery shows real shots beside generated ones: whole, and less the mean image, where they can differ.
func (m *Model) gallery(free [][]float32) []report.Block {
	const count = 4
	whole := m.images("Shots", "Generated ones have the pixels' noise added.")
	varying := m.images("The same, less the mean image", "This is what the twin has to learn.")
	add := func(label string, image []float32) { // in noise units
		multiply(image, m.Linear.Noise)
		varying.Grids = append(varying.Grids, grid(label, image))
		addScaled(image, 1, m.Linear.Mean)
		whole.Grids = append(whole.Grids, grid(label, image))
	}
	image, rng := make([]float32, pixels), m.Settings.stream(sampleStream)
	for i, shot := range free[:count] {
		m.Linear.standardize(image, shot)
		add(fmt.Sprint("real ", i+1), image)
	}
	for i := range count {
		fillNormal(image, rng)
		if m.nets != nil {
			addScaled(image, 1, m.generate(1, rng))
			add(fmt.Sprint("generated ", i+1), image)
			continue
		}
		for k, component := range m.Linear.Components {
			addScaled(image, math.Sqrt(m.Linear.Variances[k]-1)*rng.NormFloat64(), component)
		}
		add(fmt.Sprint("linear twin ", i+1), image)
	}
	return []report.Block{whole, varying}
}

func (m *Model) anomalyMaps(ctx context.Context, trial Trial) []report.Block {
	const most = 1000 // shots in a mean
	const caption = "The mean of each shot less its replica: " +
		"red where a force adds to the image, blue where it takes away. " +
		"Maps of stronger forces are scaled down to the weakest."
	linear := m.images("Residual of the linear twin", caption)
	deep := m.images("Residual of the GAN", caption)
	places, labels := trial.shown()
	for i, place := range places {
		all := trial.sets()[place].Shots
		all = all[:min(len(all), most)]
		shrink := math.Abs(trial.Pushes[0].Force / trial.Pushes[max(place-1, 0)].Force)
		image, _ := meanAndScatter(all)
		m.Linear.residual(image, slices.Clone(image))
		scale(image, shrink)
		multiply(image, m.Linear.Noise)
		linear.Grids = append(linear.Grids, grid(labels[i], image))
		if m.nets == nil {
			continue
		}
		clear(image)
		m.replicate(ctx, all, func(_ int, actual, replicas []float32) {
			for shot := range len(actual) / pixels {
				addScaled(image, 1, row(actual, shot))
				addScaled(image, -1, row(replicas, shot))
			}
		})
		scale(image, shrink*m.GAN.Range/float64(len(all)))
		multiply(image, m.Linear.Noise)
		deep.Grids = append(deep.Grids, grid(labels[i], image))
	}
	if m.nets == nil {
		return []report.Block{linear}
	}
	return []report.Block{deep, linear}
}
