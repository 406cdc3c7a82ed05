package shaken

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/task"
)

const (
	heldOutDraws = 64
	// Episodes draw their depth from the middles of so many equal parts of its range, and so can share the tables of
	// a step. None of these is the middle of a 64th, where the held-out draws lie.
	depthLevels = 2 * heldOutDraws
)

// A seed that starts with the mark names its draw: each half of the rest is a place along a range, in steps.
const (
	mark, markShift = 0xD4A3, 48
	placeBits       = markShift / 2
	stepsPerUnit    = 4e6
	// nominalSeed names no place. Its episode runs at the middle of the ranges, and its design is for all of them.
	nominalSeed = mark<<markShift | (1<<markShift - 1)
)

// seedAt returns the seed of an episode that draws x.
func seedAt(x task.Place) uint64 {
	steps := func(x float64) uint64 { return uint64(math.Round((x + 1) * stepsPerUnit)) }
	return mark<<markShift | steps(x[0])<<placeBits | steps(x[1])
}

// drawOf returns what an episode draws. The source has been seeded with seed.
func drawOf(seed uint64, source *rand.PCG) task.Place {
	if seed == nominalSeed {
		return task.Place{}
	}
	along := func(shift int) float64 { return (float64(seed>>shift%(1<<placeBits)) - stepsPerUnit) / stepsPerUnit }
	if named := (task.Place{along(placeBits), along(0)}); seed>>markShift == mark && max(named[0], named[1]) <= 1 {
		return named
	}
	const fine = 1 << 30
	return task.Place{middle(int(source.Uint64()%fine), fine), middle(int(source.Uint64()%depthLevels), depthLevels)}
}

// middle is that of part i of a range that is cut in so many.
func middle(i, parts int) float64 { return float64(2*i+1)/float64(parts) - 1 }

// chance holds out the middle of each 64th of either range, paired as a lattice rule. They come in an order in which
// the first 2, 4, 8, … are evenly spread too.
var chance = func() *env.Chance {
	const generator, offset = 19, 0b010101
	c := &env.Chance{Nominal: nominalSeed}
	for k := range uint8(heldOutDraws) {
		i := int(bits.Reverse8(k)>>2) ^ offset
		x := task.Place{middle(i*generator%heldOutDraws, heldOutDraws), middle(i, heldOutDraws)}
		c.HeldOut = append(c.HeldOut, seedAt(x))
	}
	return c
}()

// SeedFor returns the seed of an episode that draws this Ω and depth, under env.draw.
func SeedFor(p task.Problem, omega, depth float64) (uint64, error) {
	var x task.Place
	for i, r := range []struct {
		name                 string
		value, centre, width float64
	}{{"Ω", omega, p.Omega, p.OmegaRange}, {"depth", depth, p.Depth, p.Depth * p.DepthError}} {
		if r.value != r.centre {
			x[i] = (r.value - r.centre) / r.width
		}
		if !(math.Abs(x[i]) <= 1+1e-9) {
			return 0, input.Errorf("%s %g is outside the range that episodes draw from, %.6g to %.6g",
				r.name, r.value, r.centre-r.width, r.centre+r.width)
		}
	}
	return seedAt(x), nil
}

func (m Model) checkDraw() error {
	switch p := m.Problem; {
	case m.ObserveDraw && !m.Draw:
		return input.Errorf("env.observe_draw needs env.draw")
	case m.Draw && p.DepthError == 0 && p.OmegaRange == 0:
		return input.Errorf("env.draw needs a range to draw from: env.depth_error or env.omega_range")
	case m.Draw && p.Over != task.Mean:
		return input.Errorf("env.draw is scored by the mean over the draws, so env.over cannot be %s", p.Over)
	}
	return nil
}
