package twin

import (
	"math"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/gyrogym/gyrogym/internal/kernel"
	"github.com/gyrogym/gyrogym/twin/shots"
)

const (
	side   = shots.Side
	pixels = shots.Pixels
)

var blas gonum.Implementation

func dot(x, y []float32) float64                      { return float64(blas.Sdot(len(x), x, 1, y, 1)) }
func addScaled(dst []float32, a float64, x []float32) { blas.Saxpy(len(x), float32(a), x, 1, dst, 1) }
func scale(x []float32, a float64)                    { blas.Sscal(len(x), float32(a), x, 1) }
func norm(x []float32) float64                        { return math.Sqrt(dot(x, x)) }

func multiply(dst, by []float32) {
	for i, x := range by {
		dst[i] *= x
	}
}

func row(batch []float32, i int) []float32 { return batch[i*pixels:][:pixels] }

// blur smooths an image in place by a Gaussian of the given width in pixels. Beyond the edges are zeros.
func blur(image []float32, width float64, spare []float32) {
	if width == 0 {
		return
	}
	radius := min(int(math.Ceil(3*width)), side-1)
	tap := func(shift int) float64 { return math.Exp(-float64(shift*shift) / (2 * width * width)) }
	total := 1.0
	for shift := 1; shift <= radius; shift++ {
		total += 2 * tap(shift)
	}
	// Smoothing down the columns adds whole shifted images, so each pass does that and transposes.
	for range 2 {
		clear(spare)
		addScaled(spare, 1/total, image)
		for shift := 1; shift <= radius; shift++ {
			weight := tap(shift) / total
			addScaled(spare, weight, image[shift*side:])
			addScaled(spare[shift*side:], weight, image[:pixels-shift*side])
		}
		kernel.Transpose(image, spare, side, side)
	}
}

// meanAndScatter returns the mean image of the shots, and each pixel's standard deviation.
func meanAndScatter(all [][]float32) (mean, scatter []float32) {
	sum, squares := make([]float64, pixels), make([]float64, pixels)
	for _, shot := range all {
		for i, x := range shot {
			d := float64(x) - float64(all[0][i])
			sum[i] += d
			squares[i] += d * d
		}
	}
	mean, scatter = make([]float32, pixels), make([]float32, pixels)
	n := float64(len(all))
	for i := range mean {
		mean[i] = float32(float64(all[0][i]) + sum[i]/n)
		scatter[i] = float32(math.Sqrt(max(squares[i]/n-sum[i]*sum[i]/(n*n), 0)))
	}
	return mean, scatter
}

// A workspace holds one core's scratch images.
type workspace struct{ image, second, spare []float32 }

func newWorkspace() workspace {
	return workspace{make([]float32, pixels), make([]float32, pixels), make([]float32, pixels)}
}
