package parallel

import (
	"slices"
	"testing"
)

func TestForRunsEachJobOnceOnItsOwnScratchSpace(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		runs := make([]int, n)
		perWorker := make([]int, Workers()) // the race detector sees a shared worker number
		For(n, func(worker, i int) {
			runs[i]++
			perWorker[worker]++
		})
		if !slices.Equal(runs, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d jobs ran %v times", n, runs)
		}
	}
}
