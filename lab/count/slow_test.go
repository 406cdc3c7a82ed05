//go:build slow

package count

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyrogym/gyrogym/lab/camera"
)

func TestCountsAreWithinTheirErrorsUnderEveryCondition(t *testing.T) {
	const shots = 150
	for name := range cameras {
		t.Run(name, func(t *testing.T) { checkCamera(t, name, shots) })
	}
	for name := range scenes {
		t.Run(name, func(t *testing.T) { checkScene(t, name, shots) })
	}
}

func TestTheSaturationErrorIsWhatAnotherSaturationDoesToTheCounts(t *testing.T) {
	source, rough, _ := rehearse(t, camera.Default(), 40)
	fitted := mustCount(t, source, rough)
	const higher = 0.01 // about the error of the unabsorbed light
	rough.Saturation = -math.Log(fitted.Unabsorbed + higher)
	given := mustCount(t, source, rough)
	before, _ := fitted.Means()
	moved, _ := given.Means()
	floats.Sub(moved, before)
	size := floats.Norm(fitted.SaturationError, 2)
	ratio := floats.Norm(moved, 2) / size
	cosine := floats.Dot(moved, fitted.SaturationError) / (ratio * size * size)
	if !(cosine > 0.95 && ratio > 0.5 && ratio < 2) {
		t.Errorf("the counts move by %.1f, and the error is %.1f", moved, fitted.SaturationError)
	}
	if floats.Norm(given.SaturationError, 2) > 1e-3 {
		t.Errorf("a saturation that was given has the error %g", given.SaturationError)
	}
}

// Its frames take 3 GB of temporary space.
func BenchmarkCountAThousandShots(b *testing.B) { benchmarkCount(b, 1000) }
