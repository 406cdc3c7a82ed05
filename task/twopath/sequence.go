package twopath

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The components' time grid.
const (
	step                       = 0.0625
	splitterSteps, mirrorSteps = 30, 60
)

// A Sequence is the components of an interferometer, each a rate φ̇ for each step of 0.0625.
type Sequence struct {
	Splitter   []float64 `json:"splitter"`
	Mirror     []float64 `json:"mirror,omitempty"` // all but the last
	LastMirror []float64 `json:"last_mirror"`
	Recombiner []float64 `json:"recombiner"`
}

// whole reports whether each component has all its steps. Only a loop has more mirrors than the last.
func (s Sequence) whole(loop bool) bool {
	mirror := 0
	if loop {
		mirror = mirrorSteps
	}
	return len(s.Splitter) == splitterSteps && len(s.Mirror) == mirror &&
		len(s.LastMirror) == mirrorSteps && len(s.Recombiner) == splitterSteps
}

// Why there may be no interferometer.
var (
	ErrNone   = errors.New("the task has no two-path interferometer")
	ErrNoRoom = errors.New("the two-path components do not fit")
)

// Steps returns the count of the components' steps in a duration, or an error that wraps [ErrNone] or [ErrNoRoom].
func Steps(duration float64, mirrors int) (int, error) {
	if mirrors == 0 {
		return 0, ErrNone
	}
	steps, busy := int(math.Round(duration/step)), 2*splitterSteps+mirrors*mirrorSteps
	if steps < busy {
		return 0, fmt.Errorf("%w in a duration of %g: with %d mirror(s) they need %g",
			ErrNoRoom, duration, mirrors, float64(busy)*step)
	}
	return steps, nil
}

// longestWait is the most steps that can pass on either side of each mirror.
func longestWait(steps, mirrors int) int {
	return (steps - 2*splitterSteps - mirrors*mirrorSteps) / (2 * mirrors)
}

// A layout places the components in time.
type layout struct {
	steps, mirrors int
	wait           int // the steps on either side of each mirror
}

// rates returns the whole interferometer.
func (s Sequence) rates(l layout) []float64 {
	wait := make([]float64, l.wait)
	rates := slices.Concat(s.Splitter, slices.Repeat(slices.Concat(wait, s.Mirror, wait), l.mirrors-1),
		wait, s.LastMirror, wait, s.Recombiner)
	// The few steps that the waits leave over pass in the ground state.
	return append(make([]float64, l.steps-len(rates)), rates...)
}

// joined returns the components in one list.
func (s Sequence) joined() []float64 {
	return slices.Concat(s.Splitter, s.Mirror, s.LastMirror, s.Recombiner)
}

// split is the inverse of joined. The components share the list's memory.
func split(joined []float64) Sequence {
	recombiner := len(joined) - splitterSteps
	last := recombiner - mirrorSteps
	return Sequence{joined[:splitterSteps], joined[splitterSteps:last], joined[last:recombiner], joined[recombiner:]}
}

// reversed plays a component backwards, which undoes it on conjugated states.
func reversed(rates []float64) []float64 {
	rates = slices.Clone(rates)
	slices.Reverse(rates)
	return rates
}
