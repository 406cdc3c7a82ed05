package twin

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gyrogym/gyrogym/internal/kernel"
)

// A linearTwin models a shot as the mean image, plus a few components that vary from shot to shot, plus noise
// that is independent between pixels. A shot in "noise units" is (shot − Mean)/Noise.
type linearTwin struct {
	Shots      int         `json:"shots"` // that it was fitted on
	Mean       []float32   `json:"mean"`
	Noise      []float32   `json:"noise"`
	Components [][]float32 `json:"components"` // orthonormal, in noise units
	Variances  []float64   `json:"variances"`
}

const maxComponents = kernel.Panel

// fitLinear fits twice: the first twin, in units of each pixel's whole scatter, leaves the noise for the second.
func fitLinear(ctx context.Context, all [][]float32, mean, scatter []float32, rng *rand.Rand) (*linearTwin, error) {
	t := &linearTwin{Shots: len(all), Mean: mean, Noise: withFloor(scatter)}
	basis := fillNormal(make([]float32, min(maxComponents, len(all)/2)*pixels), rng)
	if err := t.findComponents(ctx, all, basis); err != nil {
		return nil, err
	}
	squares, image := make([]float64, pixels), make([]float32, pixels)
	for _, shot := range all {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		t.residual(image, shot)
		for i, x := range image {
			squares[i] += float64(x) * float64(x)
		}
	}
	for i, sum := range squares {
		// A component that is one pixel alone would leave that pixel no noise, and a huge weight.
		image[i] = t.Noise[i] * float32(max(math.Sqrt(sum/float64(len(all)-len(t.Components)-1)), 0.02))
	}
	t.Noise = withFloor(image)
	return t, t.findComponents(ctx, all, basis)
}

// withFloor keeps pixels that hardly varied in training from dominating a later shot.
func withFloor(noise []float32) []float32 {
	var total float64
	for _, x := range noise {
		total += float64(x)
	}
	floored := make([]float32, pixels)
	for i, x := range noise {
		floored[i] = float32(math.Hypot(float64(x), 0.1*total/pixels))
	}
	return floored
}

// findComponents refines the rows of basis by subspace iteration, and keeps the principal components that stand
// clear of the noise, whose level is that of the weakest.
func (t *linearTwin) findComponents(ctx context.Context, all [][]float32, basis []float32) error {
	const passes = 3
	size, next := len(basis)/pixels, make([]float32, len(basis))
	for pass := range passes {
		if pass > 0 {
			copy(basis, next)
		}
		orthonormalize(basis)
		t.timesCovariance(ctx, next, basis, all)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	covariance := mat.NewSymDense(size, nil)
	for i := range size {
		for j := range i + 1 {
			covariance.SetSym(i, j, dot(row(basis, i), row(next, j)))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(covariance, true) {
		return errNoVariation
	}
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	t.Components, t.Variances = nil, nil
	for k := size - 1; k >= 0 && values[k] > 2*max(values[0], 1); k-- {
		component := make([]float32, pixels)
		for i := range size {
			addScaled(component, vectors.At(i, k), row(basis, i))
		}
		t.Components, t.Variances = append(t.Components, component), append(t.Variances, values[k])
	}
	return nil
}

// timesCovariance multiplies the rows of basis by the shots' covariance in noise units, which is never formed.
func (t *linearTwin) timesCovariance(ctx context.Context, dst, basis []float32, all [][]float32) {
	// The kernel multiplies blocks of 64×64, so each matrix is held as one block for each line of the image.
	const n, block = kernel.Panel, kernel.Panel * kernel.Panel
	blocks := func() []float32 { return kernel.Aligned[float32](pixels * n) }
	columns, batch, sum := blocks(), blocks(), blocks()
	amounts, image, size := kernel.Aligned[float32](block), make([]float32, pixels), len(basis)/pixels
	for i, x := range basis {
		columns[i%pixels*n+i/pixels] = x
	}
	for part := range slices.Chunk(all, n) {
		if ctx.Err() != nil {
			return
		}
		for i, shot := range part {
			t.standardize(image, shot)
			for line := range pixels / n {
				copy(batch[line*block+i*n:], image[line*n:][:n])
			}
		}
		clear(amounts)
		for at := 0; at < len(batch); at += block {
			product := kernel.Product{
				C: amounts, A: batch[at:], B: columns[at:], Rows: len(part), Cols: n, Depth: n, AStride: n,
			}
			product.Run()
		}
		for at := 0; at < len(batch); at += block {
			product := kernel.Product{
				C: sum[at:], A: amounts, B: batch[at:],
				Rows: size, Cols: n, Depth: len(part), AStride: n, Transposed: true,
			}
			product.Run()
		}
	}
	for i := range dst {
		dst[i] = sum[i%pixels/n*block+i/pixels*n+i%n] / float32(len(all))
	}
}

// orthonormalize is Gram-Schmidt, done twice for float32's sake. A row that depends on the others becomes zero.
func orthonormalize(rows []float32) {
	for i := range len(rows) / pixels {
		v := row(rows, i)
		before := norm(v)
		for j := range 2 * i {
			addScaled(v, -dot(v, row(rows, j%i)), row(rows, j%i))
		}
		if after := norm(v); after > 1e-6*before {
			scale(v, 1/after)
		} else {
			clear(v)
		}
	}
}

func (t *linearTwin) standardize(dst, shot []float32) {
	mean, noise := t.Mean[:len(shot)], t.Noise[:len(shot)]
	for i, x := range shot {
		dst[i] = (x - mean[i]) / noise[i]
	}
}

// project removes the components from an image in noise units, and returns how much of each it held.
func (t *linearTwin) project(image []float32) (amounts [maxComponents]float64) {
	for k, component := range t.Components {
		amounts[k] = dot(image, component)
		addScaled(image, -amounts[k], component)
	}
	return amounts
}

// residual writes what the twin cannot reproduce of a shot, in noise units.
func (t *linearTwin) residual(dst, shot []float32) [maxComponents]float64 {
	t.standardize(dst, shot)
	return t.project(dst)
}
