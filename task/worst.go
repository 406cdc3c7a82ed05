package task

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A cell is a rectangle of the ranges, or a line, whose corners have samples.
type cell struct {
	low, high Place
	bound     float64 // under which the objective is not expected to fall within it
}

// cells returns those between the places of an ensemble.
func cells(places []Place, points [2]int) (all []cell) {
	for i := range max(1, points[0]-1) {
		for j := range max(1, points[1]-1) {
			opposite := min(i+1, points[0]-1)*points[1] + min(j+1, points[1]-1)
			all = append(all, cell{low: places[i*points[1]+j], high: places[opposite]})
		}
	}
	return all
}

// corners lists them so that the neighbour along an axis differs in that bit of the index.
func (c cell) corners() []Place {
	return []Place{c.low, {c.high[0], c.low[1]}, {c.low[0], c.high[1]}, c.high}
}

// descend looks for the worst case by branch and bound: it halves the cells that may hide a worse one, lowest first.
func (s *survey) descend(ctx context.Context, fresh []cell) error {
	const batch, smallest = 8, 1e-8
	var open []cell
	for {
		for _, c := range fresh {
			c.bound = s.bound(c)
			open = append(open, c)
		}
		limit := s.worst[0].Value - tolerance(s.worst)
		open = slices.DeleteFunc(open, func(c cell) bool { return c.bound >= limit })
		if len(open) == 0 {
			return nil
		}
		slices.SortStableFunc(open, func(a, b cell) int { return cmp.Compare(a.bound, b.bound) })
		chosen := open[:min(batch, len(open))]
		open, fresh = open[len(chosen):], nil
		var corners []Place
		for _, c := range chosen {
			axis := s.steepest(c)
			if c.high[axis]-c.low[axis] < smallest {
				continue // an order that goes quite dark changes its sign without a dip
			}
			lower, upper := c, c
			lower.high[axis] = (c.low[axis] + c.high[axis]) / 2
			upper.low[axis] = lower.high[axis]
			fresh, corners = append(fresh, lower, upper), append(corners, upper.corners()...)
		}
		if err := s.score(ctx, corners); err != nil {
			return err
		}
	}
}

// bound allows for two things. Where an order's ∂P changes sign, its share of the information drops out, and the
// darker the order is there, the narrower is that dip. And the rest may sag between the corners by half its spread.
func (s *survey) bound(c cell) float64 {
	var signals [4]map[int]float64
	var rest [4]float64
	for i, x := range c.corners() {
		signals[i], rest[i] = s.samples[x].signals, s.samples[x].figures[0].Value
	}
	for order := -maxReach; order <= maxReach && signals[0] != nil; order++ {
		at := [4]float64{signals[0][order], signals[1][order], signals[2][order], signals[3][order]}
		if slices.Min(at[:]) < 0 && slices.Max(at[:]) > 0 {
			for i, signal := range at {
				rest[i] -= signal * signal
			}
		}
	}
	least := slices.Min(rest[:])
	return max(0, least-(slices.Max(rest[:])-least)/2)
}

// steepest returns the axis along which a cell's samples differ more. Where they are alike, it is the longer one.
func (s *survey) steepest(c cell) int {
	var change [2]float64
	corners := c.corners()
	for axis := range change {
		for i, x := range corners {
			a, b := s.samples[x], s.samples[corners[i^(1<<axis)]]
			change[axis] += math.Abs(a.figures[0].Value - b.figures[0].Value)
			for order := -maxReach; order <= maxReach && a.signals != nil; order++ {
				step := a.signals[order] - b.signals[order]
				change[axis] += step * step
			}
		}
		change[axis] *= math.Sqrt(math.Sqrt(c.high[axis] - c.low[axis]))
	}
	if change[1] > change[0] {
		return 1
	}
	return 0
}
