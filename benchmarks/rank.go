package benchmarks

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A rankable has a score, which is NaN if it is not to be ranked, to compare with those of its group.
type rankable interface{ standing() (Group, float64) }

func (r Row) standing() (Group, float64) { return r.Group, r.Best.Mean }

// rank counts from 1 within the group. It is 0 without a score.
func rank[R rankable](row R, rows []R) int {
	group, score := row.standing()
	if math.IsNaN(score) {
		return 0
	}
	place := 1
	for _, other := range rows {
		if g, s := other.standing(); g == group && s > score {
			place++
		}
	}
	return place
}

// ranked returns the rows group by group, each from its best.
func ranked[R rankable](rows []R) []R {
	sorted := slices.Clone(rows)
	slices.SortStableFunc(sorted, func(a, b R) int {
		groupA, scoreA := a.standing()
		groupB, scoreB := b.standing()
		return cmp.Or(groupA.compare(groupB), cmp.Compare(scoreB, scoreA))
	})
	return sorted
}

// rankCells returns the group, unless the row before has the same, and the rank of one of the [ranked] rows.
func rankCells[R rankable](rows []R, i int) []string {
	group, _ := rows[i].standing()
	cells := []string{group.String(), "–"}
	if before, _ := rows[max(0, i-1)].standing(); i > 0 && before == group {
		cells[0] = ""
	}
	if place := rank(rows[i], rows); place > 0 {
		cells[1] = fmt.Sprint(place)
	}
	return cells
}

// rankValue is nil without a rank.
func rankValue(rank int) any {
	if rank == 0 {
		return nil
	}
	return rank
}
