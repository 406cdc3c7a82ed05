package lbfgs

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/gyrogym/gyrogym/internal/property"
)

// A dome is 10 − Σ (i+1)·(x − top)².
type dome struct{ top, x []float64 }

func (d *dome) Value(x []float64) float64 {
	d.x = x
	value := 10.0
	for i := range x {
		value -= float64(i+1) * (x[i] - d.top[i]) * (x[i] - d.top[i])
	}
	return value
}

func (d *dome) Gradient(dst []float64) {
	for i := range dst {
		dst[i] = -2 * float64(i+1) * (d.x[i] - d.top[i])
	}
}

func TestItFindsTheTopWithinTheBox(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		top := rapid.SliceOfN(rapid.Float64Range(-3, 3), 1, 12).Draw(t, "top")
		f := &dome{top: top}
		c := New(f, make([]float64, len(top)), 2)
		for !c.Converged {
			c.Iterate(f)
		}
		for i, x := range c.X {
			if want := max(-2, min(2, top[i])); math.Abs(x-want) > 0.02 || math.Abs(x) > 2 {
				t.Fatalf("ended at %v after %d steps", c.X, c.Iterations)
			}
		}
	})
}
