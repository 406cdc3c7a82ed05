package twopath

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gyrogym/gyrogym/lattice"
)

// ErrNoRoom is wrapped by the error for a duration that the components do not fit in.
var ErrNoRoom = errors.New("the two-path components do not fit")

// waitSteps returns the count of steps in a duration, and in the shorter wait.
func waitSteps(duration float64, loops int) (steps, wait int, err error) {
	steps = int(math.Round(duration / step))
	busy := 2*splitterSteps + 2*loops*mirrorSteps
	if steps < busy {
		return 0, 0, fmt.Errorf("%w in a duration of %g: %d loop(s) need %g", ErrNoRoom, duration, loops, float64(busy)*step)
	}
	return steps, (steps - busy) / (4 * loops), nil
}

// Sequence returns the interferometer that makes that many loops. Only its waits scale with the duration.
func (c Components) Sequence(duration float64, loops int) (lattice.Protocol, error) {
	steps, wait, err := waitSteps(duration, loops)
	if err != nil {
		return lattice.Protocol{}, err
	}
	backwards := func(c Component) []float64 {
		rates := slices.Clone(c.Rates)
		slices.Reverse(rates)
		return rates
	}
	rest := make([]float64, wait)
	rates := slices.Concat(c.Splitter.Rates, slices.Repeat(slices.Concat(rest, c.Mirror.Rates, rest), 2*loops-1),
		rest, backwards(c.Mirror), rest, backwards(c.Splitter))
	// The few steps that the waits leave over pass in the ground state.
	return lattice.FromRates(append(make([]float64, steps-len(rates)), rates...), duration/float64(steps)), nil
}
