// Package parallel spreads independent jobs over the cores, as far as the memory allows.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers is the number of goroutines that For uses at most.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls job for each i in [0, n) and waits. Calls that run at the same time have different
// worker numbers, below Workers(), so that each can keep its own scratch space.
func For(n int, job func(worker, i int)) {
	var next atomic.Int64
	drain := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(worker, i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(n, Workers()); worker++ {
		group.Go(func() { drain(worker) })
	}
	drain(0)
	group.Wait()
}

// Map returns f of each value, computed on all cores. The error is that of the first value that has one, or ctx's.
func Map[V, T any](ctx context.Context, values []V, f func(value V) (T, error)) ([]T, error) {
	results, errs := make([]T, len(values)), make([]error, len(values))
	var failed atomic.Bool
	For(len(values), func(_, i int) {
		errs[i] = ctx.Err()
		if errs[i] == nil && !failed.Load() {
			results[i], errs[i] = f(values[i])
		}
		if errs[i] != nil {
			failed.Store(true)
		}
	})
	return results, cmp.Or(errs...)
}
