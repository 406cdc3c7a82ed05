package shots

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/parallel"
)

const (
	blockSide = 4
	blocks    = Pixels / (blockSide * blockSide)
)

// An outline is a shot in coarse blocks, which show a cloud above the pixels' noise.
type outline [blocks]float64

// outlineOf leaves out each block's extremes, so that a hot pixel is no cloud.
func outlineOf(shot []float32) (o outline) {
	for i := range o {
		corner := i/(Side/blockSide)*blockSide*Side + i%(Side/blockSide)*blockSide
		low, high, sum := shot[corner], shot[corner], 0.0
		for y := range blockSide {
			for _, x := range shot[corner+y*Side:][:blockSide] {
				low, high, sum = min(low, x), max(high, x), sum+float64(x)
			}
		}
		o[i] = (sum - float64(low) - float64(high)) / (blockSide*blockSide - 2)
	}
	return o
}

// relief returns the range of the blocks, and the height of a cloud: how much further they rise above their median
// than they fall below it. Noise, fringes and slopes go both ways, and have no height.
func (o outline) relief() (height, span float64) {
	slices.Sort(o[:])
	return o[blocks-1] + o[0] - 2*o[blocks/2], o[blocks-1] - o[0]
}

// eachOutline visits the shots on every core.
func (s *Set) eachOutline(ctx context.Context, visit func(i int, o outline)) error {
	parallel.For(len(s.Shots), func(_, i int) {
		if ctx.Err() == nil {
			visit(i, outlineOf(s.Shots[i]))
		}
	})
	return ctx.Err()
}

// checkShadows refuses optical densities whose light frames are not brighter than their atoms frames. The probe's
// power wanders, so it is enough that they are brighter where the cloud is.
func (s *Set) checkShadows(ctx context.Context) error {
	// A cloud of faint optical density stands clear of an empty shot's noise, and enough shots show any shadow.
	const faint, enough = 0.1, 10
	means, heights := make([]float64, len(s.Shots)), make([]float64, len(s.Shots))
	inverted := make([]bool, len(s.Shots))
	err := s.eachOutline(ctx, func(i int, o outline) {
		height, span := o.relief()
		means[i], heights[i] = floats.Sum(o[:])/blocks, height
		inverted[i] = means[i] < 0 && height < -max(span/2, faint) || means[i] < -2*faint && height <= span/2
	})
	if err != nil {
		return err
	}
	if i := slices.Index(inverted, true); i >= 0 {
		return input.Errorf("%s: in the shot %s, the atoms frame is brighter than the light frame: %s",
			s.Path, s.Names[i], s.Preparation.advice())
	}
	positive := func(x []float64) bool {
		mean, deviation := stat.MeanStdDev(x, nil)
		return mean > 3*deviation/math.Sqrt(float64(len(x)))
	}
	if len(s.Shots) >= enough && !positive(means) && !positive(heights) {
		return input.Errorf("%s: the light frames are no brighter than the atoms frames: %s",
			s.Path, s.Preparation.advice())
	}
	return nil
}
